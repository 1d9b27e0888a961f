#include "autodiff/control_flow.h"

#include <algorithm>

#include "core/errors.h"
#include "core/print.h"

namespace brook::autodiff {

ControlFlowRule control_flow_rule(std::string_view op) {
  if (op == "PartitionedCall" || op == "StatefulPartitionedCall") return call_gradients;
  if (op.starts_with("Stateless")) op.remove_prefix(std::string_view("Stateless").size());
  if (op == "If" || op == "Case") return branch_gradients;
  return op == "While" ? while_gradients : nullptr;
}

void require_signature(const GraphFunction& function, const std::vector<DType>& parameters,
                       const std::vector<DType>& results) {
  const auto fits = [](DType actual, DType wanted) {
    return actual == wanted || actual == DType::kInvalid || wanted == DType::kInvalid;
  };
  if (std::ranges::equal(function.parameter_dtypes(), parameters, fits) &&
      std::ranges::equal(function.result_dtypes(), results, fits)) {
    return;
  }
  throw invalid_argument("function '{}' takes {} and gives {}, but must take {} and give {}",
                         printable(function.name()), function.parameter_dtypes(),
                         function.result_dtypes(), parameters, results);
}

}  // namespace brook::autodiff
