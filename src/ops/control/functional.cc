// Loops, branches and calls over functions. The compiler turns them into blocks, and the reverse
// walk differentiates them.

#include "graph/function.h"
#include "graph/shape_inference.h"
#include "ops/control/conditions.h"
#include "ops/control/families.h"
#include "ops/control/types.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The `output_shapes` attr, if it covers output `i`.
const PartialShape* declared_output(const ShapeContext& c, int i) {
  const AttrValue* shapes = c.attrs().find("output_shapes");
  const bool is_given = shapes != nullptr && shapes->size() == c.num_outputs();
  return is_given ? &shapes->as_shapes()[i] : nullptr;
}

// Unknown if the function cannot be loaded or lacks that result: a run will report it.
TensorType result_type(const FunctionPtr& function, int i) {
  if (function == nullptr) return {};
  try {
    const std::vector<Output>& results = function->body().results;
    return i < std::ssize(results) ? static_type(results[i]) : TensorType();
  } catch (const Error&) {
    return {};
  }
}

void set_outputs_from(ShapeContext& c, const std::vector<FunctionPtr>& functions) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    TensorType type = result_type(functions[0], i);
    for (size_t k = 1; k < functions.size(); ++k) type = either(type, result_type(functions[k], i));
    const PartialShape* declared = declared_output(c, i);
    if (declared != nullptr && declared->is_compatible_with(type.shape)) {
      type.shape = type.shape.merged_with(*declared);
    }
    set_output_type(c, i, type);
  }
}

void call_shape(ShapeContext& c) { set_outputs_from(c, {c.attrs()["f"].as_function()}); }

void if_shape(ShapeContext& c) {
  set_outputs_from(
      c, {c.attrs()["then_branch"].as_function(), c.attrs()["else_branch"].as_function()});
}

void case_shape(ShapeContext& c) { set_outputs_from(c, c.attrs()["branches"].as_functions()); }

// A variable keeps what its handle holds: a list's element shape and a resource never change.
void while_shape(ShapeContext& c) {
  const FunctionPtr& body = c.attrs()["body"].as_function();
  for (int i = 0; i < c.num_outputs(); ++i) {
    TensorType type = c.input_type(i);
    if (const PartialShape* declared = declared_output(c, i)) {
      type.shape = *declared;
    } else if (type.dtype != DType::kResource) {
      type.shape = type.shape.relaxed_with(result_type(body, i).shape);
    }
    set_output_type(c, i, type);
  }
}

void to_bool_kernel(KernelContext& c) { c.set_output(0, Value::scalar(to_bool(c.input(0)))); }

void fake_param_shape(ShapeContext& c) { c.set_output(0, c.attrs()["shape"].as_shape()); }

// Stands for a value that one branch must return and nothing reads.
void fake_param_kernel(KernelContext& c) {
  Shape shape = c.attrs()["shape"].as_shape().dims();
  for (int64_t& size : shape) size = std::max<int64_t>(size, 0);
  c.set_output(0, Value::zeros(c.output_dtype(0), shape));
}

void for_shape(ShapeContext& c) {
  for (int i = 0; i < 3; ++i) c.input(i).with_rank(0);
}

// Calls `body(i, variables...)` for each `i` of a range.
void for_kernel(KernelContext& c) {
  const int64_t start = scalar_int(c.input(0), "start");
  const int64_t limit = scalar_int(c.input(1), "limit");
  const int64_t delta = scalar_int(c.input(2), "delta");
  if (start != limit && (delta == 0 || (delta > 0) != (limit > start))) {
    throw invalid_argument("a delta of {} never leads from {} to {}", delta, start, limit);
  }
  const FunctionPtr& body = c.attrs()["body"].as_function();
  const std::vector<DType>& dtypes = c.attrs()["T"].as_types();
  std::vector<Value> variables;
  for (int i = 3; i < c.num_inputs(); ++i) variables.push_back(c.take_input(i));
  for (int64_t i = start; delta > 0 ? i < limit : i > limit; i += delta) {
    c.run().check_cancelled();
    variables.insert(variables.begin(), Value::scalar(static_cast<int32_t>(i)));
    variables = call_for(dtypes, body, std::move(variables), c.run());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, std::move(variables[i]));
}

void register_forms(OpRegistry& registry, bool is_stateful) {
  const auto add = [&](const std::string& stateful_name, const std::string& stateless_name) {
    return is_stateful ? registry.add(stateful_name).stateful() : registry.add(stateless_name);
  };
  add("While", "StatelessWhile")
      .input("input: T")
      .output("output: T")
      .attr("T: list(type) >= 0")
      .attr("cond: func")
      .attr("body: func")
      .attr("output_shapes: list(shape) = []")
      .attr("parallel_iterations: int = 10")
      .shape(while_shape);
  add("If", "StatelessIf")
      .input("cond: Tcond")
      .input("input: Tin")
      .output("output: Tout")
      .attr("Tcond: type")
      .attr("Tin: list(type) >= 0")
      .attr("Tout: list(type) >= 0")
      .attr("then_branch: func")
      .attr("else_branch: func")
      .attr("output_shapes: list(shape) = []")
      .shape(if_shape);
  add("Case", "StatelessCase")
      .input("branch_index: int32")
      .input("input: Tin")
      .output("output: Tout")
      .attr("Tin: list(type) >= 0")
      .attr("Tout: list(type) >= 0")
      .attr("branches: list(func) >= 1")
      .attr("output_shapes: list(shape) = []")
      .shape(case_shape);
  add("StatefulPartitionedCall", "PartitionedCall")
      .input("args: Tin")
      .output("output: Tout")
      .attr("Tin: list(type) >= 0")
      .attr("Tout: list(type) >= 0")
      .attr("f: func")
      .attr("config: string = ''")
      .attr("config_proto: string = ''")
      .attr("executor_type: string = ''")
      .shape(call_shape);
}

}  // namespace

void register_functional_ops(OpRegistry& registry) {
  register_forms(registry, true);
  register_forms(registry, false);
  registry.add("For")
      .input("start: int32")
      .input("limit: int32")
      .input("delta: int32")
      .input("input: T")
      .output("output: T")
      .attr("T: list(type) >= 0")
      .attr("body: func")
      .shape(for_shape)
      .kernel(for_kernel);
  registry.add("ToBool")
      .input("input: T")
      .output("output: bool")
      .attr("T: type")
      .shape(scalar_shape)
      .kernel(to_bool_kernel)
      .not_differentiable();
  registry.add("FakeParam")
      .output("output: dtype")
      .attr("dtype: type")
      .attr("shape: shape")
      .shape(fake_param_shape)
      .kernel(fake_param_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
