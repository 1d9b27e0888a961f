// Vector rows that take a few instructions: arithmetic, comparisons, logic and conversions.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/elementwise/vector_arithmetic.cc"
#include <hwy/foreach_target.h>

#include "compute/elementwise/vector_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {
namespace {

template <class V, class M>
HWY_INLINE Like<uint8_t, V> bools_of(M mask) {
  using Bools = Like<uint8_t, V>;
  const auto wide = bits_as<Vector<hwy::MakeUnsigned<TFromV<V>>>>(VecFromMask(DFromV<V>(), mask));
  return And(TruncateTo(DFromV<Bools>(), wide), splat<Bools>(1));
}

// Each function is a row of both float32 and float64.
template <class T>
struct Arithmetic {
  using V = Vector<T>;
  using Bools = Like<uint8_t, V>;

  static HWY_INLINE V all(double value) { return splat<V>(static_cast<T>(value)); }
  static HWY_INLINE Bools bools(Mask<DFromV<V>> mask) { return bools_of<V>(mask); }

  static HWY_INLINE V add(V x, V y) { return x + y; }
  static HWY_INLINE V sub(V x, V y) { return x - y; }
  static HWY_INLINE V mul(V x, V y) { return x * y; }
  static HWY_INLINE V div(V x, V y) { return x / y; }
  static HWY_INLINE V squared_difference(V x, V y) { return square(x - y); }
  static HWY_INLINE V floor_div(V x, V y) { return Floor(x / y); }
  static HWY_INLINE V truncate_div(V x, V y) { return Trunc(x / y); }
  static HWY_INLINE V div_no_nan(V x, V y) { return IfThenZeroElse(y == all(0), x / y); }
  static HWY_INLINE V mul_no_nan(V x, V y) { return IfThenZeroElse(y == all(0), x * y); }
  static HWY_INLINE V xdivy(V x, V y) { return IfThenZeroElse(x == all(0), x / y); }
  static HWY_INLINE V clip_by_value(V x, V low, V high) { return maximum(minimum(x, high), low); }

  static HWY_INLINE V abs(V x) { return Abs(x); }
  static HWY_INLINE V neg(V x) { return Neg(x); }
  static HWY_INLINE V sign(V x) { return IfThenElse(Abs(x) > all(0), CopySign(all(1), x), Abs(x)); }
  static HWY_INLINE V square(V x) { return x * x; }
  static HWY_INLINE V sqrt(V x) { return Sqrt(x); }
  static HWY_INLINE V rsqrt(V x) { return all(1) / Sqrt(x); }
  static HWY_INLINE V reciprocal(V x) { return all(1) / x; }
  // Without an instruction for them, Highway's lose the sign of a zero.
  static HWY_INLINE V floor(V x) { return CopySign(Floor(x), x); }
  static HWY_INLINE V ceil(V x) { return CopySign(Ceil(x), x); }
  static HWY_INLINE V round(V x) { return CopySign(Round(x), x); }

  static HWY_INLINE V relu(V x) { return IfThenZeroElse(x <= all(0), x); }
  static HWY_INLINE V relu6(V x) { return at_most(relu(x), 6); }
  static HWY_INLINE V leaky_relu(V x, V alpha) { return IfThenElse(x > all(0), x, x * alpha); }
  static HWY_INLINE V softsign(V x) { return x / (all(1) + Abs(x)); }

  // Where `dy` is 0, the first three give 0 even if the slope is infinite.
  static HWY_INLINE V reciprocal_grad(V y, V dy) {
    return IfThenZeroElse(dy == all(0), Neg(dy) * y * y);
  }
  static HWY_INLINE V sqrt_grad(V y, V dy) {
    return IfThenZeroElse(dy == all(0), all(0.5) * dy / y);
  }
  static HWY_INLINE V rsqrt_grad(V y, V dy) {
    return IfThenZeroElse(dy == all(0), all(-0.5) * (dy * y) * (y * y));
  }
  static HWY_INLINE V tanh_grad(V y, V dy) { return dy * NegMulAdd(y, y, all(1)); }
  static HWY_INLINE V sigmoid_grad(V y, V dy) { return dy * y * (all(1) - y); }
  static HWY_INLINE V relu_grad(V dy, V x) { return IfThenElseZero(x > all(0), dy); }
  static HWY_INLINE V relu6_grad(V dy, V x) {
    return IfThenElseZero(And(x > all(0), x < all(6)), dy);
  }
  static HWY_INLINE V leaky_relu_grad(V dy, V x, V alpha) {
    return IfThenElse(x > all(0), dy, dy * alpha);
  }
  static HWY_INLINE V elu_grad(V dy, V y) { return IfThenElse(y < all(0), dy * (y + all(1)), dy); }
  static HWY_INLINE V selu_grad(V dy, V y) {
    return dy * IfThenElse(y < all(0), y + all(kSeluScaleTimesAlpha), all(kSeluScale));
  }
  static HWY_INLINE V softsign_grad(V dy, V x) { return dy / square(all(1) + Abs(x)); }

  static HWY_INLINE Bools equal(V x, V y) { return bools(x == y); }
  static HWY_INLINE Bools not_equal(V x, V y) { return bools(Not(x == y)); }
  static HWY_INLINE Bools less(V x, V y) { return bools(x < y); }
  static HWY_INLINE Bools less_equal(V x, V y) { return bools(x <= y); }
  static HWY_INLINE Bools greater(V x, V y) { return bools(x > y); }
  static HWY_INLINE Bools greater_equal(V x, V y) { return bools(x >= y); }
  static HWY_INLINE Bools is_nan(V x) { return bools(IsNaN(x)); }
  static HWY_INLINE Bools is_inf(V x) { return bools(IsInf(x)); }
  static HWY_INLINE Bools is_finite(V x) { return bools(IsFinite(x)); }

  static void add_to(RowTable& table) {
    using enum Elementwise;
    static constexpr std::pair<Elementwise, RowFunction> kRows[] = {
        {kMaximum, kRow<maximum<V>>},
        {kMinimum, kRow<minimum<V>>},
        {kAdd, kRow<add>},
        {kSub, kRow<sub>},
        {kMul, kRow<mul>},
        {kDiv, kRow<div>},
        {kSquaredDifference, kRow<squared_difference>},
        {kFloorDiv, kRow<floor_div>},
        {kTruncateDiv, kRow<truncate_div>},
        {kDivNoNan, kRow<div_no_nan>},
        {kMulNoNan, kRow<mul_no_nan>},
        {kXdivy, kRow<xdivy>},
        {kClipByValue, kRow<clip_by_value>},
        {kAbs, kRow<abs>},
        {kNeg, kRow<neg>},
        {kSign, kRow<sign>},
        {kSquare, kRow<square>},
        {kSqrt, kRow<sqrt>},
        {kRsqrt, kRow<rsqrt>},
        {kReciprocal, kRow<reciprocal>},
        {kFloor, kRow<floor>},
        {kCeil, kRow<ceil>},
        {kRound, kRow<round>},
        {kRelu, kRow<relu>},
        {kRelu6, kRow<relu6>},
        {kLeakyRelu, kRow<leaky_relu>},
        {kSoftsign, kRow<softsign>},
        {kReciprocalGrad, kRow<reciprocal_grad>},
        {kSqrtGrad, kRow<sqrt_grad>},
        {kRsqrtGrad, kRow<rsqrt_grad>},
        {kTanhGrad, kRow<tanh_grad>},
        {kSigmoidGrad, kRow<sigmoid_grad>},
        {kReluGrad, kRow<relu_grad>},
        {kRelu6Grad, kRow<relu6_grad>},
        {kLeakyReluGrad, kRow<leaky_relu_grad>},
        {kEluGrad, kRow<elu_grad>},
        {kSeluGrad, kRow<selu_grad>},
        {kSoftsignGrad, kRow<softsign_grad>},
        {kEqual, kRow<equal>},
        {kNotEqual, kRow<not_equal>},
        {kLess, kRow<less>},
        {kLessEqual, kRow<less_equal>},
        {kGreater, kRow<greater>},
        {kGreaterEqual, kRow<greater_equal>},
        {kIsNan, kRow<is_nan>},
        {kIsInf, kRow<is_inf>},
        {kIsFinite, kRow<is_finite>}};
    for (const auto& [function, row] : kRows) table.set(function, kDTypeOf<T>, row);
  }
};

// The commonest rows of int32 and int64, which replace the plain ones.
template <class T>
struct Integers {
  using V = Vector<T>;
  using Bits = Vector<hwy::MakeUnsigned<T>>;  // Wraps around, also where vectors are emulated.
  using Bools = Like<uint8_t, V>;

  static HWY_INLINE Bits add(Bits x, Bits y) { return x + y; }
  static HWY_INLINE Bits sub(Bits x, Bits y) { return x - y; }
  static HWY_INLINE Bits mul(Bits x, Bits y) { return x * y; }
  static HWY_INLINE V larger(V x, V y) { return Max(x, y); }
  static HWY_INLINE V smaller(V x, V y) { return Min(x, y); }
  static HWY_INLINE Bools equal(V x, V y) { return bools_of<V>(x == y); }
  static HWY_INLINE Bools not_equal(V x, V y) { return bools_of<V>(Not(x == y)); }
  static HWY_INLINE Bools less(V x, V y) { return bools_of<V>(x < y); }
  static HWY_INLINE Bools less_equal(V x, V y) { return bools_of<V>(Not(x > y)); }
  static HWY_INLINE Bools greater(V x, V y) { return bools_of<V>(x > y); }
  static HWY_INLINE Bools greater_equal(V x, V y) { return bools_of<V>(Not(x < y)); }

  static void add_to(RowTable& table) {
    using enum Elementwise;
    static constexpr std::pair<Elementwise, RowFunction> kRows[] = {
        {kAdd, kRow<add>},         {kSub, kRow<sub>},
        {kMaximum, kRow<larger>},  {kMinimum, kRow<smaller>},
        {kEqual, kRow<equal>},     {kNotEqual, kRow<not_equal>},
        {kLess, kRow<less>},       {kLessEqual, kRow<less_equal>},
        {kGreater, kRow<greater>}, {kGreaterEqual, kRow<greater_equal>}};
    for (const auto& [function, row] : kRows) table.set(function, kDTypeOf<T>, row);
    // Most processors cannot multiply vectors of int64.
    if constexpr (sizeof(T) == 4) table.set(kMul, kDTypeOf<T>, kRow<mul>);
  }
};

using Bytes = Vector<uint8_t>;
using Floats = Vector<float>;
using Ints = Vector<int32_t>;
using Words = Vector<uint32_t>;
using Halves = Like<uint16_t, Floats>;

HWY_INLINE Bytes logical_and(Bytes x, Bytes y) { return And(x, y); }
HWY_INLINE Bytes logical_or(Bytes x, Bytes y) { return Or(x, y); }
HWY_INLINE Bytes logical_not(Bytes x) { return Xor(x, splat<Bytes>(1)); }

HWY_INLINE Floats select(Like<uint8_t, Floats> condition, Floats x, Floats y) {
  const auto is_false = PromoteTo(DFromV<Ints>(), condition) == splat<Ints>(0);
  return IfThenElse(RebindMask(DFromV<Floats>(), is_false), y, x);
}

HWY_INLINE Floats from_int32(Ints x) { return ConvertTo(DFromV<Floats>(), x); }
// Out of range, this gives the lowest int32, as the plain row does.
HWY_INLINE Ints to_int32(Floats x) {
  const auto fits = Abs(x) < splat<Floats>(0x1p31F);
  return IfThenElse(RebindMask(DFromV<Ints>(), fits),
                    ConvertTo(DFromV<Ints>(), IfThenElseZero(fits, x)), splat<Ints>(INT32_MIN));
}
HWY_INLINE Vector<double> to_float64(Like<float, Vector<double>> x) {
  return PromoteTo(ScalableTag<double>(), x);
}
HWY_INLINE Floats from_int16(Like<int16_t, Floats> x) {
  return from_int32(PromoteTo(DFromV<Ints>(), x));
}
HWY_INLINE Floats from_uint8(Like<uint8_t, Floats> x) {
  return from_int32(PromoteTo(DFromV<Ints>(), x));
}

HWY_INLINE Floats from_bfloat16(Halves x) {
  return bits_as<Floats>(ShiftLeft<16>(PromoteTo(DFromV<Words>(), x)));
}

HWY_INLINE Halves to_bfloat16(Floats x) {
  const Words bits = bits_as<Words>(x);
  const Words to_even = splat<Words>(0x7fff) + And(ShiftRight<16>(bits), splat<Words>(1));
  const Words quiet_nan = Or(bits, splat<Words>(0x400000));
  const Words rounded =
      IfThenElse(RebindMask(DFromV<Words>(), IsNaN(x)), quiet_nan, bits + to_even);
  return TruncateTo(DFromV<Halves>(), ShiftRight<16>(rounded));
}

// Without an instruction for it, Highway's float16 conversion truncates and loses infinities.
#undef BROOK_CONVERTS_FLOAT16
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_F16C)
#define BROOK_CONVERTS_FLOAT16
HWY_INLINE Floats from_float16(Halves x) {
  return PromoteTo(DFromV<Floats>(), bits_as<Like<hwy::float16_t, Floats>>(x));
}
HWY_INLINE Halves to_float16(Floats x) {
  return bits_as<Halves>(DemoteTo(Rebind<hwy::float16_t, DFromV<Floats>>(), x));
}
#endif

void add_casts(RowTable& table) {
  using enum DType;
  table.set_cast(kInt32, kFloat32, kRow<from_int32>);
  table.set_cast(kFloat32, kInt32, kRow<to_int32>);
  table.set_cast(kFloat32, kFloat64, kRow<to_float64>);
  table.set_cast(kInt16, kFloat32, kRow<from_int16>);
  table.set_cast(kUInt8, kFloat32, kRow<from_uint8>);
  table.set_cast(kBool, kFloat32, kRow<from_uint8>);
  table.set_cast(kBFloat16, kFloat32, kRow<from_bfloat16>);
  table.set_cast(kFloat32, kBFloat16, kRow<to_bfloat16>);
#ifdef BROOK_CONVERTS_FLOAT16
  table.set_cast(kFloat16, kFloat32, kRow<from_float16>);
  table.set_cast(kFloat32, kFloat16, kRow<to_float16>);
#endif
}

}  // namespace

void add_arithmetic(RowTable& table) {
  Arithmetic<float>::add_to(table);
  Arithmetic<double>::add_to(table);
  Integers<int32_t>::add_to(table);
  Integers<int64_t>::add_to(table);
  table.set(Elementwise::kLogicalAnd, DType::kBool, kRow<logical_and>);
  table.set(Elementwise::kLogicalOr, DType::kBool, kRow<logical_or>);
  table.set(Elementwise::kLogicalNot, DType::kBool, kRow<logical_not>);
  table.set(Elementwise::kSelect, DType::kFloat32, kRow<select>);
  table.set(Elementwise::kSelect, DType::kInt32, kRow<select>);  // It only moves bits.
  add_casts(table);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute::rows {

HWY_EXPORT(add_arithmetic);

void add_vector_arithmetic_rows(RowTable& table) { HWY_DYNAMIC_DISPATCH(add_arithmetic)(table); }

}  // namespace brook::compute::rows
#endif
