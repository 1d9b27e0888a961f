// The error, gamma, beta, zeta and Bessel functions.

#include <numbers>

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;  // At 0.
constexpr double kSqrtTwoPi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;

Gradients erfinv_gradient(const GradientContext& c) {
  return {c.output_gradient(0) * exp(square(c.output(0))) * (1 / kErfSlope)};
}

Gradients ndtri_gradient(const GradientContext& c) {
  return {c.output_gradient(0) * exp(square(c.output(0)) * 0.5) * kSqrtTwoPi};
}

// Polygamma lacks the half types.
Tensor trigamma(const Tensor& x) {
  return cast(op("Polygamma", {1, cast(x, arithmetic_dtype(x.dtype()))}), x.dtype());
}

Gradients bessel_i0e_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  return {c.output_gradient(0) * (op("BesselI1e", {x}) - sign(x) * c.output(0))};
}

Gradients bessel_i1e_gradient(const GradientContext& c) {
  const Tensor is_zero = equal(c.input(0), 0);
  const Tensor x = where(is_zero, 1, c.input(0));
  const Tensor slope = op("BesselI0e", {x}) - c.output(0) * (sign(x) + reciprocal(x));
  return {c.output_gradient(0) * where(is_zero, 0.5, slope)};
}

// The order is a whole number, and has no gradient.
Gradients polygamma_gradient(const GradientContext& c) {
  return broadcast_gradients(c, [&](int i) {
    return i == 0 ? Tensor() : c.output_gradient(0) * op("Polygamma", {c.input(0) + 1, c.input(1)});
  });
}

// As in TensorFlow, only `q` gets a gradient.
Gradients zeta_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  return broadcast_gradients(c, [&](int i) {
    return i == 0 ? Tensor() : c.output_gradient(0) * -x * op("Zeta", {x + 1, c.input(1)});
  });
}

Gradients igamma_gradient(const GradientContext& c) {
  const Tensor a = c.input(0);
  const Tensor x = c.input(1);
  const Tensor dz = c.op() == "Igamma" ? c.output_gradient(0) : -c.output_gradient(0);
  return broadcast_gradients(c, [&](int i) {
    if (i == 1) return dz * exp(op("Xlogy", {a - 1, x}) - x - lgamma(a));
    const DType wide = arithmetic_dtype(a.dtype());
    return dz * cast(op("IgammaGradA", {cast(a, wide), cast(x, wide)}), a.dtype());
  });
}

// As in TensorFlow, only `x` gets a gradient.
Gradients betainc_gradient(const GradientContext& c) {
  return broadcast_gradients(c, [&](int i) {
    if (i != 2) return Tensor();
    const Tensor a = c.input(0);
    const Tensor b = c.input(1);
    const Tensor x = c.input(2);
    const Tensor log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    return c.output_gradient(0) *
           exp(op("Xlogy", {a - 1, x}) + op("Xlog1py", {b - 1, -x}) - log_beta);
  });
}

}  // namespace

void register_special_ops(OpRegistry& registry) {
  const auto unary = [&](std::string_view name, GradientFunction gradient, Keeps keeps) {
    add_unary(registry, name, kFloats).gradient(gradient, keeps);
  };
  unary("Erf", chain_rule<[](const Tensor& x) { return exp(-square(x)) * kErfSlope; }>,
        kKeepsInputs);
  unary("Erfc", chain_rule<[](const Tensor& x) { return exp(-square(x)) * -kErfSlope; }>,
        kKeepsInputs);
  unary("Erfinv", erfinv_gradient, kKeepsOutput);
  unary("Ndtri", ndtri_gradient, kKeepsOutput);
  unary("Lgamma", chain_rule<[](const Tensor& x) { return op("Digamma", {x}); }>, kKeepsInputs);
  unary("Digamma", chain_rule<trigamma>, kKeepsInputs);
  unary("BesselI0e", bessel_i0e_gradient, kKeepsAll);
  unary("BesselI1e", bessel_i1e_gradient, kKeepsAll);

  constexpr std::string_view kWideFloats = "T: {float, double}";
  const auto of_a_and_x = [&](std::string_view name, std::string_view types) {
    return add_elementwise(registry, name).input("a: T").input("x: T").output("z: T").attr(types);
  };
  of_a_and_x("Polygamma", kWideFloats).gradient(polygamma_gradient, kKeepsInputs);
  of_a_and_x("Igamma", kFloats).gradient(igamma_gradient, kKeepsInputs);
  of_a_and_x("Igammac", kFloats).gradient(igamma_gradient, kKeepsInputs);
  of_a_and_x("IgammaGradA", kWideFloats);
  add_elementwise(registry, "Zeta")
      .input("x: T")
      .input("q: T")
      .output("z: T")
      .attr(kWideFloats)
      .gradient(zeta_gradient, kKeepsInputs);
  add_elementwise(registry, "Betainc")
      .input("a: T")
      .input("b: T")
      .input("x: T")
      .output("z: T")
      .attr(kWideFloats)
      .gradient(betainc_gradient, kKeepsInputs);
}

}  // namespace brook::ops::math
