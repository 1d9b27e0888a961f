// Constants, placeholders, and the ops that pass their inputs on.

#include "graph/function.h"
#include "ops/groups.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void const_shape(ShapeContext& c) {
  c.set_output(0, c.attrs()["value"].as_tensor().static_shape());
}

class ConstKernel {
 public:
  explicit ConstKernel(const Attrs& attrs) : value_(value_of(attrs["value"].as_tensor())) {
    if (const DType dtype = attrs["dtype"].as_type(); dtype != value_.dtype()) {
      throw invalid_argument("attr 'dtype' is {}, but the value is {}", dtype, value_.dtype());
    }
  }
  void operator()(KernelContext& c) const { c.set_output(0, value_); }

 private:
  Value value_;
};

void declared_shape(ShapeContext& c) { c.set_output(0, c.attrs()["shape"].as_shape()); }

// Runs only if the placeholder was not fed.
void placeholder_kernel(KernelContext& c) {
  throw invalid_argument("this placeholder must be fed, with a {} tensor of shape {}",
                         c.output_dtype(0), c.attrs()["shape"].as_shape());
}

void identity_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, c.input(i));
    c.set_output_contents(i, c.input_type(i).contents);
  }
}

void identity_kernel(KernelContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.take_input(i));
}

Gradients identity_n_gradient(const GradientContext& c) {
  Gradients gradients;
  for (int i = 0; i < c.num_outputs(); ++i) gradients.push_back(c.raw_output_gradient(i));
  return gradients;
}

OpBuilder add_identity(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("input: T")
      .output("output: T")
      .attr("T: type")
      .shape(identity_shape)
      .kernel(identity_kernel);
}

OpBuilder add_placeholder(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .output("output: dtype")
      .attr("dtype: type")
      .shape(declared_shape)
      .kernel(placeholder_kernel);
}

}  // namespace

void register_basic_ops(OpRegistry& registry) {
  registry.add("Const")
      .output("output: dtype")
      .attr("value: tensor")
      .attr("dtype: type")
      .shape(const_shape)
      .kernel<ConstKernel>()
      .not_differentiable();
  add_placeholder(registry, "Placeholder").attr("shape: shape = unknown").not_differentiable();
  add_placeholder(registry, "PlaceholderV2").attr("shape: shape").not_differentiable();
  add_placeholder(registry, "PlaceholderWithDefault")
      .input("input: dtype")
      .attr("shape: shape")
      .kernel(identity_kernel)
      .gradient(identity_gradient);
  registry.add(kParameterOp)
      .output("output: T")
      .attr("T: type")
      .attr("index: int >= 0")
      .attr("shape: shape = unknown")
      .stateful()
      .shape(declared_shape)
      .not_differentiable();
  registry.add("NoOp").shape(unknown_shape).kernel(identity_kernel).not_differentiable();

  add_identity(registry, "Identity").gradient(identity_gradient);
  // Values are immutable, so these need no copy.
  add_identity(registry, "Snapshot").gradient(identity_gradient);
  add_identity(registry, "StopGradient").not_differentiable();
  add_identity(registry, "PreventGradient").attr("message: string = ''");
  registry.add("IdentityN")
      .input("input: T")
      .output("output: T")
      .attr("T: list(type) >= 1")
      .shape(identity_shape)
      .kernel(identity_kernel)
      .gradient(identity_n_gradient);
}

}  // namespace brook::ops
