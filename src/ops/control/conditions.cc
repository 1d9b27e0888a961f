#include "ops/control/conditions.h"

#include "graph/function.h"
#include "ops/op.h"

namespace brook::ops {

bool to_bool(const Value& condition) {
  if (condition.rank() != 0) return condition.size() > 0;
  const DType dtype = condition.dtype();
  if (dtype == DType::kBool) return *condition.data<bool>();
  if (dtype == DType::kString) return !condition.data<std::string>()->empty();
  if (is_integer(dtype) || is_floating(dtype)) return condition.double_at(0) != 0;
  throw invalid_argument("a {} scalar is neither true nor false", dtype);
}

size_t chosen_branch(const Value& index, size_t count) {
  require_rank(index, 0, "branch_index");
  const int32_t number = *index.data<int32_t>();
  return number >= 0 && static_cast<size_t>(number) < count ? number : count - 1;
}

std::vector<Value> call_for(const std::vector<DType>& dtypes, const AttrValue::Function& function,
                            std::vector<Value> arguments, RunContext& run) {
  std::vector<Value> results = run.call(function, std::move(arguments));
  if (!std::ranges::equal(results, dtypes, {}, &Value::dtype)) {
    throw invalid_argument("function '{}' returns {}, but must return {}", function->name(),
                           function->result_dtypes(), dtypes);
  }
  return results;
}

}  // namespace brook::ops
