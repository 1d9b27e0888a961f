// Failing a run at the first NaN or infinity.

#include <limits>

#include "compute/reduce.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

bool reduce_bools(compute::Reduction reduction, const Value& x) {
  return *compute::reduce(reduction, x.reshaped({x.size()}), Dims{0}).data<bool>();
}

bool any(const Value& x) { return reduce_bools(compute::Reduction::kMax, x); }

// The words are TensorFlow's, since programs search its messages for them.
std::string describe_faults(const Value& x, bool tells_signs) {
  const auto holds = [&](double number) {
    return any(compute::map(Elementwise::kEqual, {x, Value::number(x.dtype(), number)}));
  };
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<std::string> faults;
  if (tells_signs && holds(-kInfinity)) faults.emplace_back("-Inf");
  if (tells_signs && holds(kInfinity)) faults.emplace_back("+Inf");
  if (!tells_signs && (holds(-kInfinity) || holds(kInfinity))) faults.emplace_back("Inf");
  if (any(compute::map(Elementwise::kIsNan, {x}))) faults.emplace_back("NaN");
  if (faults.size() == 3) return "-Inf, +Inf, and NaN";
  return faults.size() == 2 ? faults[0] + " and " + faults[1] : faults.at(0);
}

template <bool kTellsSigns>
void check_numerics_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  if (!reduce_bools(compute::Reduction::kMin, compute::map(Elementwise::kIsFinite, {x}))) {
    throw invalid_argument("{} : Tensor had {} values", c.attrs()["message"].as_string(),
                           describe_faults(x, kTellsSigns));
  }
  c.set_output(0, c.take_input(0));
}

Gradients check_numerics_gradient(const GradientContext& c) {
  const std::string message = "in the gradient of: " + c.attrs()["message"].as_string();
  return {op(c.op(), {c.output_gradient(0)}, {{"message", message}})};
}

}  // namespace

void register_check_numerics_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name, KernelFunction kernel) {
    registry.add(name)
        .input("tensor: T")
        .output("output: T")
        .attr(kFloats)
        .attr("message: string")
        .stateful()
        .shape(unchanged_shape)
        .kernel(kernel)
        .gradient(check_numerics_gradient);
  };
  add("CheckNumerics", check_numerics_kernel<false>);
  add("CheckNumericsV2", check_numerics_kernel<true>);
}

}  // namespace brook::ops::math
