// Elementary functions of one tensor, and the ops that run some of them backward.

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

// For functions whose slope is quickest to find from their result.
Gradients backprop(const GradientContext& c, std::string_view backward_op) {
  return {op(backward_op, {c.output(0), c.output_gradient(0)})};
}

// TanhGrad and SigmoidGrad, unlike the others, do not conjugate the result themselves.
Gradients conjugate_backprop(const GradientContext& c, std::string_view backward_op) {
  return {op(backward_op, {conj(c.output(0)), c.output_gradient(0)})};
}

// A backward op is z = dy * s(y), linear in dy. `bend` gives the gradient of y.
Gradients backprop_gradient(
    const GradientContext& c,
    FunctionRef<Tensor(const Tensor& y, const Tensor& dy, const Tensor& dz)> bend) {
  const Tensor y = c.input(0);
  const Tensor dz = c.output_gradient(0);
  return {c.needs(0) ? bend(y, c.input(1), dz) : Tensor(),
          c.needs(1) ? op(c.op(), {conj(y), dz}) : Tensor()};
}

Gradients reciprocal_grad_gradient(const GradientContext& c) {
  return backprop_gradient(c, [](const Tensor& y, const Tensor& dy, const Tensor& dz) {
    return conj(dz * y) * dy * -2;
  });
}

Gradients sqrt_grad_gradient(const GradientContext& c) {
  return backprop_gradient(c, [](const Tensor& y, const Tensor& dy, const Tensor& dz) {
    return conj(dz / square(y)) * dy * -0.5;
  });
}

Gradients rsqrt_grad_gradient(const GradientContext& c) {
  return backprop_gradient(c, [](const Tensor& y, const Tensor& dy, const Tensor& dz) {
    return conj(dz * square(y)) * dy * -1.5;
  });
}

Gradients tanh_grad_gradient(const GradientContext& c) {
  return backprop_gradient(c, [](const Tensor& y, const Tensor& dy, const Tensor& dz) {
    return dz * conj(dy * y) * -2;
  });
}

Gradients sigmoid_grad_gradient(const GradientContext& c) {
  return backprop_gradient(c, [](const Tensor& y, const Tensor& dy, const Tensor& dz) {
    return dz * conj(dy * (1 - 2 * y));
  });
}

// Dividing by the slope's inverse rounds once, where multiplying by the slope would round twice.
template <auto kInverseDerivative>
Gradients inverse_chain_rule(const GradientContext& c) {
  return {c.output_gradient(0) / conj(kInverseDerivative(c.input(0)))};
}

// The slope of an inverse function, from the derivative of the function that it inverts.
template <auto kDerivative>
Gradients inverse_function_rule(const GradientContext& c) {
  return {c.output_gradient(0) / conj(kDerivative(c.output(0)))};
}

void register_algebraic(OpRegistry& registry) {
  add_unary(registry, "Abs", "T: {bfloat16, half, float, double, int8, int16, int32, int64}")
      .gradient(chain_rule<[](const Tensor& x) { return sign(x); }>, kKeepsInputs);
  add_unary(registry, "Neg", kSignedNumbers).gradient([](const GradientContext& c) -> Gradients {
    return {-c.output_gradient(0)};
  });
  add_unary(registry, "Square", kNumbers)
      .gradient(chain_rule<[](const Tensor& x) { return x * 2; }>, kKeepsInputs);
  add_unary(registry, "Sqrt", kFloatsAndComplex)
      .gradient([](const GradientContext& c) { return backprop(c, "SqrtGrad"); }, kKeepsOutput);
  add_unary(registry, "Rsqrt", kFloatsAndComplex)
      .gradient([](const GradientContext& c) { return backprop(c, "RsqrtGrad"); }, kKeepsOutput);
  for (const char* name : {"Reciprocal", "Inv"}) {
    add_unary(registry, name, kSignedNumbers)
        .gradient([](const GradientContext& c) { return backprop(c, "ReciprocalGrad"); },
                  kKeepsOutput);
  }
  // As in TensorFlow, Sign gives zeros where the other step functions give no gradient.
  add_unary(registry, "Sign", kSignedNumbers).gradient([](const GradientContext& c) -> Gradients {
    return {zeros_like(c.output_gradient(0))};
  });
  add_unary(registry, "Round", kSignedNumbers).not_differentiable();
  for (const char* name : {"Floor", "Ceil", "Rint"})
    add_unary(registry, name, kFloats).not_differentiable();
}

void register_transcendental(OpRegistry& registry) {
  const auto add = [&](std::string_view name, GradientFunction gradient,
                       Keeps keeps = kKeepsInputs) {
    add_unary(registry, name, kFloatsAndComplex).gradient(gradient, keeps);
  };
  add(
      "Exp",
      [](const GradientContext& c) -> Gradients {
        return {c.output_gradient(0) * conj(c.output(0))};
      },
      kKeepsOutput);
  add("Expm1", chain_rule<[](const Tensor& x) { return exp(x); }>);
  add("Log", inverse_chain_rule<[](const Tensor& x) { return x; }>);
  add("Log1p", inverse_chain_rule<[](const Tensor& x) { return 1 + x; }>);
  add("Sin", chain_rule<[](const Tensor& x) { return cos(x); }>);
  add("Cos", chain_rule<[](const Tensor& x) { return -sin(x); }>);
  add("Tan", inverse_chain_rule<[](const Tensor& x) { return square(cos(x)); }>);
  add("Asin", inverse_chain_rule<[](const Tensor& x) { return sqrt(1 - square(x)); }>);
  add("Acos", inverse_chain_rule<[](const Tensor& x) { return -sqrt(1 - square(x)); }>);
  add("Atan", inverse_chain_rule<[](const Tensor& x) { return 1 + square(x); }>);
  add("Sinh", chain_rule<[](const Tensor& x) { return cosh(x); }>);
  add("Cosh", chain_rule<[](const Tensor& x) { return sinh(x); }>);
  add("Asinh", inverse_function_rule<[](const Tensor& y) { return cosh(y); }>, kKeepsOutput);
  add("Acosh", inverse_function_rule<[](const Tensor& y) { return sinh(y); }>, kKeepsOutput);
  add("Atanh", inverse_chain_rule<[](const Tensor& x) { return 1 - square(x); }>);
  add(
      "Tanh", [](const GradientContext& c) { return conjugate_backprop(c, "TanhGrad"); },
      kKeepsOutput);
  add(
      "Sigmoid", [](const GradientContext& c) { return conjugate_backprop(c, "SigmoidGrad"); },
      kKeepsOutput);
}

void register_backward(OpRegistry& registry) {
  const auto add = [&](std::string_view name, GradientFunction gradient) {
    add_backprop(registry, name)
        .input("y: T")
        .input("dy: T")
        .output("z: T")
        .attr(kFloatsAndComplex)
        .gradient(gradient, kKeepsInputs);
  };
  add("ReciprocalGrad", reciprocal_grad_gradient);
  add("InvGrad", reciprocal_grad_gradient);
  add("SqrtGrad", sqrt_grad_gradient);
  add("RsqrtGrad", rsqrt_grad_gradient);
  add("TanhGrad", tanh_grad_gradient);
  add("SigmoidGrad", sigmoid_grad_gradient);
}

}  // namespace

void register_unary_ops(OpRegistry& registry) {
  register_algebraic(registry);
  register_transcendental(registry);
  register_backward(registry);
}

}  // namespace brook::ops::math
