// TensorFlow 1's control flow. The compiler gives these ops their meaning, and the reverse walk
// their gradients.

#include "ops/control/families.h"
#include "ops/control/types.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void switch_shape(ShapeContext& c) {
  c.input(1).with_rank(0);
  set_output_type(c, 0, c.input_type(0));
  set_output_type(c, 1, c.input_type(0));
}

TensorType any_input(const ShapeContext& c, int first) {
  TensorType type = c.input_type(first);
  for (int i = first + 1; i < c.num_inputs(); ++i) type = either(type, c.input_type(i));
  return type;
}

void merge_shape(ShapeContext& c) {
  set_output_type(c, 0, any_input(c, 0));
  c.set_output(1, {});
}

void ref_select_shape(ShapeContext& c) { set_output_type(c, 0, any_input(c, 1)); }

void ref_select_kernel(KernelContext& c) {
  require_rank(c.input(0), 0, "index");
  const int64_t index = c.input(0).int_at(0);
  if (index < 0 || index >= c.num_inputs() - 1) {
    throw invalid_argument("index {} is not in [0, {})", index, c.num_inputs() - 1);
  }
  c.set_output(0, c.input(static_cast<int>(index) + 1));
}

// `prefix` is "Ref" for the ops that pass on a variable instead of its value.
void register_forwarding_ops(OpRegistry& registry, const std::string& prefix) {
  const auto arg = [&](std::string_view name, std::string_view type = "T") {
    return format(prefix.empty() ? "{}: {}" : "{}: Ref({})", name, type);
  };
  const auto add_forwarding = [&](const char* name) {
    return registry.add(prefix + name)
        .input(arg("data"))
        .output(arg("output"))
        .attr("T: type")
        .shape(unchanged_shape);
  };
  registry.add(prefix + "Switch")
      .input(arg("data"))
      .input("pred: bool")
      .output(arg("output_false"))
      .output(arg("output_true"))
      .attr("T: type")
      .shape(switch_shape);
  registry.add(prefix + "Merge")
      .input(arg("inputs", "N * T"))
      .output(arg("output"))
      .output("value_index: int32")
      .attr("T: type")
      .attr("N: int >= 1")
      .shape(merge_shape);
  add_forwarding("Enter")
      .attr("frame_name: string")
      .attr("is_constant: bool = false")
      .attr("parallel_iterations: int = 10");
  add_forwarding("Exit");
  add_forwarding("NextIteration");
}

}  // namespace

void register_dataflow_ops(OpRegistry& registry) {
  register_forwarding_ops(registry, "");
  register_forwarding_ops(registry, "Ref");
  registry.add("LoopCond")
      .input("input: bool")
      .output("output: bool")
      .shape(scalar_shape)
      .not_differentiable();
  registry.add("ControlTrigger").shape(unknown_shape).not_differentiable();
  registry.add("RefIdentity")
      .input("input: Ref(T)")
      .output("output: Ref(T)")
      .attr("T: type")
      .shape(unchanged_shape);
  registry.add("RefSelect")
      .input("index: int32")
      .input("inputs: Ref(N * T)")
      .output("output: Ref(T)")
      .attr("T: type")
      .attr("N: int >= 1")
      .shape(ref_select_shape)
      .kernel(ref_select_kernel);
}

}  // namespace brook::ops
