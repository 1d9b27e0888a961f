// Arithmetic on two tensors that broadcast.

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

Gradients add_gradient(const GradientContext& c) {
  return broadcast_gradients(c, [&](int) { return c.output_gradient(0); });
}

Gradients subtract_gradient(const GradientContext& c) {
  Gradients gradients = add_gradient(c);
  if (c.needs(1)) gradients[1] = -gradients[1].dense();
  return gradients;
}

Gradients multiply_gradient(const GradientContext& c) {
  return broadcast_gradients(c, [&](int i) { return c.output_gradient(0) * conj(c.input(1 - i)); });
}

Gradients multiply_no_nan_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  return broadcast_gradients(c, [&](int i) {
    return i == 0 ? op("MulNoNan", {dz, conj(c.input(1))}) : op("MulNoNan", {conj(c.input(0)), dz});
  });
}

// Serves each kind of true division, by dividing in the same way.
Gradients divide_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  const Tensor y = conj(c.input(1));
  return broadcast_gradients(c, [&](int i) {
    if (i == 0) return op(c.op(), {dz, y});
    return dz * op(c.op(), {op(c.op(), {-conj(c.input(0)), y}), y});
  });
}

// x mod y = x - y * q, where the quotient q is constant between jumps.
Gradients remainder_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  const char* quotient = c.op() == "FloorMod" ? "FloorDiv" : "TruncateDiv";
  return broadcast_gradients(
      c, [&](int i) { return i == 0 ? dz : -dz * op(quotient, {c.input(0), c.input(1)}); });
}

Gradients pow_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  return broadcast_gradients(c, [&](int i) {
    if (i == 0) return c.output_gradient(0) * conj(c.input(1) * pow(x, c.input(1) - 1));
    // Where x has no logarithm, the exponent gets no gradient.
    const Tensor has_log = is_complex(x.dtype()) ? not_equal(x, 0) : x > 0;
    return c.output_gradient(0) * conj(c.output(0) * log(where(has_log, x, 1)));
  });
}

// A tie goes to x.
Gradients extremum_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  const Tensor takes_x =
      op(c.op() == "Maximum" ? "GreaterEqual" : "LessEqual", {c.input(0), c.input(1)});
  return broadcast_gradients(
      c, [&](int i) { return i == 0 ? where(takes_x, dz, 0) : where(takes_x, 0, dz); });
}

Gradients squared_difference_gradient(const GradientContext& c) {
  const Tensor dz = c.output_gradient(0);
  // The result is real even where its dtype is complex.
  const Tensor dx = cast(real(dz), dz.dtype()) * 2 * (c.input(0) - c.input(1));
  return broadcast_gradients(c, [&](int i) { return i == 0 ? dx : -dx; });
}

// Xdivy, Xlogy and Xlog1py: x * f(y), but 0 wherever x is.
Gradients guarded_product_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  const Tensor y = c.input(1);
  const auto slope = [&](int i) {
    if (i == 0) return op(c.op(), {cast(not_equal(x, 0), x.dtype()), y});
    if (c.op() == "Xdivy") return op("Xdivy", {-x, square(y)});
    return op("Xdivy", {x, c.op() == "Xlogy" ? y : y + 1});
  };
  return broadcast_gradients(c, [&](int i) { return c.output_gradient(0) * conj(slope(i)); });
}

Gradients atan2_gradient(const GradientContext& c) {
  const Tensor y = c.input(0);
  const Tensor x = c.input(1);
  const Tensor scale = c.output_gradient(0) / (square(x) + square(y));
  return broadcast_gradients(c, [&](int i) { return scale * (i == 0 ? x : -y); });
}

Gradients next_after_gradient(const GradientContext& c) {
  return broadcast_gradients(c, [&](int i) { return i == 0 ? c.output_gradient(0) : Tensor(); });
}

}  // namespace

void register_arithmetic_ops(OpRegistry& registry) {
  add_binary(registry, "Add",
             "T: {bfloat16, half, float, double, uint8, int8, int16, int32, int64, complex64, "
             "complex128, string}")
      .gradient(add_gradient);
  add_binary(registry, "AddV2", kNumbers).gradient(add_gradient);
  add_binary(registry, "Sub", kNumbers).gradient(subtract_gradient);
  add_binary(registry, "Mul", kNumbers).gradient(multiply_gradient, kKeepsInputs);
  add_binary(registry, "MulNoNan", kFloatsAndComplex)
      .gradient(multiply_no_nan_gradient, kKeepsInputs);
  add_binary(registry, "Div", kNumbers).gradient(divide_gradient, kKeepsInputs);
  add_binary(registry, "RealDiv", kNumbers).gradient(divide_gradient, kKeepsInputs);
  add_binary(registry, "DivNoNan", kFloatsAndComplex).gradient(divide_gradient, kKeepsInputs);
  add_binary(registry, "FloorDiv", kNumbers).not_differentiable();
  add_binary(registry, "TruncateDiv", kNumbers).not_differentiable();
  add_binary(registry, "FloorMod", kRealNumbers).gradient(remainder_gradient, kKeepsInputs);
  for (const char* name : {"Mod", "TruncateMod"}) {
    add_binary(registry, name, "T: {int32, int64, bfloat16, half, float, double}")
        .gradient(remainder_gradient, kKeepsInputs);
  }
  add_binary(registry, "Pow", kSignedNumbers).gradient(pow_gradient, kKeepsAll);
  add_binary(registry, "Maximum", kRealNumbers).gradient(extremum_gradient, kKeepsInputs);
  add_binary(registry, "Minimum", kRealNumbers).gradient(extremum_gradient, kKeepsInputs);
  add_binary(registry, "SquaredDifference",
             "T: {bfloat16, half, float, double, int32, int64, complex64, complex128}")
      .gradient(squared_difference_gradient, kKeepsInputs);
  for (const char* name : {"Xdivy", "Xlogy", "Xlog1py"}) {
    add_binary(registry, name, kFloatsAndComplex).gradient(guarded_product_gradient, kKeepsInputs);
  }
  add_elementwise(registry, "Atan2")
      .input("y: T")
      .input("x: T")
      .output("z: T")
      .attr(kFloats)
      .gradient(atan2_gradient, kKeepsInputs);
  add_elementwise(registry, "NextAfter")
      .input("x1: T")
      .input("x2: T")
      .output("output: T")
      .attr("T: {double, float} = float")
      .gradient(next_after_gradient);
}

}  // namespace brook::ops::math
