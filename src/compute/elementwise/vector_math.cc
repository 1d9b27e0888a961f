// Vector rows of the elementary functions and the smooth activations.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/elementwise/vector_math.cc"
#include <hwy/foreach_target.h>

#include "compute/elementwise/vector_math-inl.h"
#include "compute/elementwise/vector_math64-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats negative_branch(Floats x) { return expm1_bounded(at_most(at_least(x, -20), 0)); }

HWY_INLINE Floats elu(Floats x) { return IfThenElse(x < all(0), negative_branch(x), x); }

HWY_INLINE Floats selu(Floats x) {
  return IfThenElse(x < all(0), all(kSeluScaleTimesAlpha) * negative_branch(x),
                    all(kSeluScale) * x);
}

HWY_INLINE Floats softplus(Floats x) {
  return at_least(x, 0) + vector_log1p(vector_exp(Neg(Abs(x))));
}

HWY_INLINE Floats softplus_grad(Floats dy, Floats x) { return dy * vector_sigmoid(x); }

HWY_INLINE Floats xlogy(Floats x, Floats y) {
  return IfThenZeroElse(x == all(0), x * vector_log(y));
}

HWY_INLINE Floats arctangent(Floats x) { return vector_atan2(x, all(1)); }
HWY_INLINE Floats square(Floats x) { return x * x; }
HWY_INLINE Floats cube(Floats x) { return x * x * x; }

// Most powers in models are the square of a loss or the cube in GELU.
void pow_row(const RowOperand* operands, void* out, int64_t count) {
  const auto* x = static_cast<const float*>(operands[0].data);
  const auto* y = static_cast<const float*>(operands[1].data);
  if (operands[1].step == 0 && *y == 2) return kRow<square>(operands, out, count);
  if (operands[1].step == 0 && *y == 3) return kRow<cube>(operands, out, count);
  for (int64_t i = 0; i < count; ++i) {
    static_cast<float*>(out)[i] = ::powf(x[i * operands[0].step], y[i * operands[1].step]);
  }
}

}  // namespace

void add_math(RowTable& table) {
  using enum Elementwise;
  constexpr DType kFloat = DType::kFloat32;
  table.set(kExp, kFloat, kRow<vector_exp>);
  table.set(kExpm1, kFloat, kRow<vector_expm1>);
  table.set(kLog, kFloat, kRow<vector_log>);
  table.set(kLog1p, kFloat, kRow<vector_log1p>);
  table.set(kSin, kFloat, kRow<vector_sinusoid<false>>);
  table.set(kCos, kFloat, kRow<vector_sinusoid<true>>);
  table.set(kAtan, kFloat, kRow<arctangent>);
  table.set(kAtan2, kFloat, kRow<vector_atan2>);
  table.set(kTanh, kFloat, kRow<vector_tanh>);
  table.set(kSigmoid, kFloat, kRow<vector_sigmoid>);
  table.set(kErf, kFloat, kRow<vector_erf>);
  table.set(kErfc, kFloat, kRow<vector_erfc>);
  table.set(kElu, kFloat, kRow<elu>);
  table.set(kSelu, kFloat, kRow<selu>);
  table.set(kSoftplus, kFloat, kRow<softplus>);
  table.set(kSoftplusGrad, kFloat, kRow<softplus_grad>);
  table.set(kXlogy, kFloat, kRow<xlogy>);
  table.set(kPow, kFloat, pow_row);

  table.set(kExp, DType::kFloat64, kRow<wide::vector_exp>);
  table.set(kLog, DType::kFloat64, kRow<wide::vector_log>);
  table.set(kTanh, DType::kFloat64, kRow<wide::vector_tanh>);
  table.set(kSigmoid, DType::kFloat64, kRow<wide::vector_sigmoid>);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::rows {

HWY_EXPORT(add_math);

void add_vector_math_rows(RowTable& table) { HWY_DYNAMIC_DISPATCH(add_math)(table); }

}  // namespace brook::compute::rows
#endif
