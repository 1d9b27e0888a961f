// Putting complex numbers together and taking them apart.

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

// The definitions leave T and Tout independent, but the precision cannot change.
template <Elementwise kFunction>
void conversion_kernel(KernelContext& c) {
  const DType expected = compute::result_dtype(kFunction, c.input(0).dtype());
  if (c.output_dtype(0) != expected) {
    throw invalid_argument("Tout must be {} where T is {}, got {}", expected, c.input(0).dtype(),
                           c.output_dtype(0));
  }
  run_elementwise(c, kFunction);
}

Tensor as_real_part(const Tensor& x) { return make_complex(x, Operand(0).tensor(x.dtype())); }
Tensor as_imaginary_part(const Tensor& x) { return make_complex(Operand(0).tensor(x.dtype()), x); }

Gradients complex_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  return broadcast_gradients(c, [&](int i) { return i == 0 ? real(dz) : imag(dz); });
}

Gradients real_gradient(const GradientContext& c) { return {as_real_part(c.output_gradient(0))}; }

Gradients imag_gradient(const GradientContext& c) {
  return {as_imaginary_part(c.output_gradient(0))};
}

Gradients abs_gradient(const GradientContext& c) {
  return {as_real_part(divide_no_nan(c.output_gradient(0), c.output(0))) * c.input(0)};
}

Gradients angle_gradient(const GradientContext& c) {
  return {as_imaginary_part(c.output_gradient(0)) / conj(c.input(0))};
}

Gradients conj_gradient(const GradientContext& c) { return {conj(c.output_gradient(0))}; }

OpBuilder part(OpBuilder builder) {
  return builder.attr("T: {complex64, complex128} = complex64")
      .attr("Tout: {float, double} = float")
      .shape(unchanged_shape);
}

}  // namespace

void register_complex_ops(OpRegistry& registry) {
  using enum Elementwise;
  registry.add("Complex")
      .input("real: T")
      .input("imag: T")
      .output("out: Tout")
      .attr("T: {float, double} = float")
      .attr("Tout: {complex64, complex128} = complex64")
      .shape(broadcast_shape)
      .kernel(conversion_kernel<kComplex>)
      .gradient(complex_gradient);
  const auto add_part = [&](std::string_view name) {
    return part(registry.add(name).input("input: T").output("output: Tout"));
  };
  add_part("Real").kernel(conversion_kernel<kReal>).gradient(real_gradient);
  add_part("Imag").kernel(conversion_kernel<kImag>).gradient(imag_gradient);
  add_part("Angle").kernel(conversion_kernel<kAngle>).gradient(angle_gradient, kKeepsInputs);
  part(registry.add("ComplexAbs").input("x: T").output("y: Tout"))
      .kernel(conversion_kernel<kAbs>)
      .gradient(abs_gradient, kKeepsAll);
  add_elementwise(registry, "Conj")
      .input("input: T")
      .output("output: T")
      .attr("T: {complex64, complex128, variant} = complex64")
      .gradient(conj_gradient);
}

}  // namespace brook::ops::math
