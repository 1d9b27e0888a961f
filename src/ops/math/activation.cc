// Elementwise activation functions, and the ops that run them backward.

#include "compute/cast.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

// LeakyRelu and LeakyReluGrad: the attr `alpha` is the last operand of the function.
class LeakyKernel {
 public:
  explicit LeakyKernel(const Attrs& attrs)
      : alpha_(compute::cast(Value::scalar(attrs["alpha"].as_float()), attrs["T"].as_type())) {}

  void operator()(KernelContext& c) const {
    const Value& first = c.input(0);
    if (c.num_inputs() == 1)
      return run_elementwise(c, Elementwise::kLeakyRelu, {&first, &alpha_}, first.shape());
    require_same_shape(first, "gradients", c.input(1), "features");
    run_elementwise(c, Elementwise::kLeakyReluGrad, {&first, &c.input(1), &alpha_}, first.shape());
  }

 private:
  Value alpha_;
};

Tensor backward(const GradientContext& c, const std::string& name, const Tensor& at) {
  return op(name, {c.output_gradient(0), at}, c.attrs().only({"alpha"}));
}

Gradients gradient_from_output(const GradientContext& c) {
  return {backward(c, c.op() + "Grad", c.output(0))};
}

Gradients gradient_from_input(const GradientContext& c) {
  return {backward(c, c.op() + "Grad", c.input(0))};
}

// A backward op is linear in the gradient that it is given. Where the activation is piecewise
// linear, its other input has no gradient.
Gradients linear_backward_gradient(const GradientContext& c) {
  return {c.needs(0) ? backward(c, c.op(), c.input(1)) : Tensor()};
}

// `kBend` is the derivative of the activation's slope by the backward op's second input.
template <auto kBend>
Gradients curved_backward_gradient(const GradientContext& c) {
  Gradients gradients = linear_backward_gradient(c);
  if (c.needs(1)) gradients.emplace_back(c.output_gradient(0) * c.input(0) * kBend(c.input(1)));
  return gradients;
}

Tensor exponential_bend(const Tensor& y) { return cast(y < 0, y.dtype()); }

Tensor softplus_bend(const Tensor& x) { return sigmoid(x) * sigmoid(-x); }

Tensor softsign_bend(const Tensor& x) { return sign(x) * -2 / pow(1 + abs(x), 3); }

OpBuilder forward_op(OpBuilder builder) {
  return builder.input("features: T").output("activations: T");
}

OpBuilder backward_op(OpBuilder builder, std::string_view second_input = "features: T") {
  return builder.input("gradients: T").input(second_input).output("backprops: T");
}

OpBuilder leaky(OpBuilder builder) {
  return builder.attr("alpha: float = 0.2")
      .attr("T: {half, bfloat16, float, double} = float")
      .shape(merged_shape)
      .kernel<LeakyKernel>();
}

}  // namespace

void register_activation_ops(OpRegistry& registry) {
  constexpr Keeps kKeepsFeatures = {.inputs = {1}};
  for (const std::string name : {"Relu", "Relu6"}) {
    forward_op(add_elementwise(registry, name))
        .attr(kRealNumbers)
        .gradient(gradient_from_output, kKeepsOutput);
    backward_op(add_backprop(registry, name + "Grad"))
        .attr(kRealNumbers)
        .gradient(linear_backward_gradient, kKeepsFeatures);
  }
  leaky(forward_op(registry.add("LeakyRelu"))).gradient(gradient_from_input, kKeepsInputs);
  leaky(backward_op(registry.add("LeakyReluGrad")))
      .gradient(linear_backward_gradient, kKeepsFeatures);
  for (const std::string name : {"Elu", "Selu"}) {
    forward_op(add_elementwise(registry, name))
        .attr(kFloats)
        .gradient(gradient_from_output, kKeepsOutput);
    backward_op(add_backprop(registry, name + "Grad"), "outputs: T")
        .attr(kFloats)
        .gradient(curved_backward_gradient<exponential_bend>, kKeepsInputs);
  }
  for (const char* name : {"Softplus", "Softsign"}) {
    forward_op(add_elementwise(registry, name))
        .attr(kFloats)
        .gradient(gradient_from_input, kKeepsInputs);
  }
  backward_op(add_backprop(registry, "SoftplusGrad"))
      .attr(kFloats)
      .gradient(curved_backward_gradient<softplus_bend>, kKeepsInputs);
  backward_op(add_backprop(registry, "SoftsignGrad"))
      .attr(kFloats)
      .gradient(curved_backward_gradient<softsign_bend>, kKeepsInputs);
}

}  // namespace brook::ops::math
