// Elementary functions of float32 vectors, within a few units in the last place for every input,
// denormals, infinities and NaN included. The coefficients are minimax fits, lowest degree first.
// Included once for each of Highway's targets.

#if defined(BROOK_VECTOR_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_VECTOR_MATH_INL_H
#undef BROOK_VECTOR_MATH_INL_H
#else
#define BROOK_VECTOR_MATH_INL_H
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "compute/elementwise/vector_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE {

using Floats = Vector<float>;
using Ints = Vector<int32_t>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts. The first is so short that its product with an exponent is exact.
inline constexpr float kLn2High = 0x1.63p-1F;
inline constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

HWY_INLINE Floats all(float value) { return splat<Floats>(value); }

struct Rounded {
  Floats as_float;
  Ints as_int;
};

// The integer nearest to x * scale, which must be below 2^22 in size.
HWY_INLINE Rounded round_product(Floats x, float scale) {
  const Floats shift = all(0x1.8p23F);  // Adding it leaves the integer in the low bits.
  const Floats shifted = MulAdd(x, all(scale), shift);
  return {shifted - shift, bits_as<Ints>(shifted) - bits_as<Ints>(shift)};
}

// For n in [-126, 127].
HWY_INLINE Floats power_of_two(Ints n) {
  return bits_as<Floats>(ShiftLeft<23>(bits_as<Vector<uint32_t>>(n + splat<Ints>(127))));
}

HWY_INLINE Floats minus_n_ln2(Floats x, Floats n) {
  return NegMulAdd(n, all(kLn2Low), NegMulAdd(n, all(kLn2High), x));
}

// For |r| <= ln 2 / 2.
HWY_INLINE Floats expm1_near_zero(Floats r) {
  return MulAdd(
      r * r, polynomial(r, 0.5F, 0.166665375F, 0.0416662656F, 0.00836722646F, 0.00139475591F), r);
}

// exp(r) * 2^n, in two steps so that it reaches both denormals and infinity.
HWY_INLINE Floats scaled_exp(Floats r, Ints n) {
  const Ints half = ShiftRight<1>(n);
  const Floats first = power_of_two(half);
  return MulAdd(expm1_near_zero(r), first, first) * power_of_two(n - half);
}

HWY_INLINE Floats vector_exp(Floats x) {
  // Underflow is slow, and masked logits reach it all the time, so those lanes compute exp(0).
  const auto vanishes = x < all(-104);
  x = IfThenZeroElse(vanishes, at_most(x, 89));
  const Rounded n = round_product(x, std::numbers::log2e_v<float>);
  return IfThenZeroElse(vanishes, scaled_exp(minus_n_ln2(x, n.as_float), n.as_int));
}

// For |x| <= 80.
HWY_INLINE Floats expm1_bounded(Floats x) {
  const Rounded n = round_product(x, std::numbers::log2e_v<float>);
  const Floats scale = power_of_two(n.as_int);
  return MulAdd(expm1_near_zero(minus_n_ln2(x, n.as_float)), scale, scale - all(1));
}

HWY_INLINE Floats vector_expm1(Floats x) {
  const Floats bounded = expm1_bounded(at_most(at_least(x, -20), 20));
  return IfThenElse(x > all(20), vector_exp(x), CopySign(bounded, x));
}

HWY_INLINE Floats vector_tanh(Floats x) {
  const Floats size = at_most(Abs(x), 10);
  const Floats grown = expm1_bounded(size + size);
  return CopySign(grown / (grown + all(2)), x);
}

HWY_INLINE Floats vector_sigmoid(Floats x) {
  const Floats small = vector_exp(Neg(Abs(x)));
  return IfThenElse(x < all(0), small, all(1)) / (all(1) + small);
}

HWY_INLINE Floats vector_log(Floats x) {
  const Floats size = Abs(x);
  const auto is_denormal = size < all(std::numeric_limits<float>::min());
  const Ints bits = bits_as<Ints>(size * IfThenElse(is_denormal, all(0x1p23F), all(1)));
  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const Ints low_end = bits_as<Ints>(all(std::numbers::sqrt2_v<float> / 2));
  const Ints offset = bits - low_end;
  const Floats f = bits_as<Floats>(And(offset, splat<Ints>(0x7fffff)) + low_end) - all(1);
  const Floats n =
      ConvertTo(DFromV<Floats>(), ShiftRight<23>(offset)) - IfThenElseZero(is_denormal, all(23));
  const Floats series =
      polynomial(f, -0.5F, 0.333333164F, -0.250008106F, 0.200022966F, -0.166245431F, 0.141809329F,
                 -0.131286696F, 0.128835589F, -0.078621693F);
  Floats y = MulAdd(n, all(kLn2High), MulAdd(f * f, series, n * all(kLn2Low)) + f);
  y = IfThenElse(x < all(kInfinity), y, x);
  y = IfThenElse(x < all(0), all(std::numeric_limits<float>::quiet_NaN()), y);
  return IfThenElse(x == all(0), all(-kInfinity), y);
}

HWY_INLINE Floats vector_log1p(Floats x) {
  const Floats sum = all(1) + x;
  const Floats lost = (x - (sum - all(1))) / sum;  // The effect of rounding the sum.
  return CopySign(vector_log(sum) + IfThenElseZero(IsFinite(lost), lost), x);
}

HWY_INLINE Floats vector_erf(Floats x) {
  constexpr float kSaturated = 3.92F;
  const Floats size = at_most(Abs(x), kSaturated);
  const Floats square = size * size;
  const Floats above = polynomial(square, 1.12837911F, 0.190405264F, 0.0527485721F, 0.00376556651F,
                                  0.000284881797F, 2.05009951e-06F);
  const Floats below = polynomial(square, 1.0F, 0.502075016F, 0.114108622F, 0.0149691161F,
                                  0.00116252352F, 3.80917918e-05F);
  const Floats y = at_most(size * above / below, 1);
  return CopySign(IfThenElse(size == all(kSaturated), all(1), y), x);
}

// erfc(a) = exp(-a^2) t P(t), with t = 2 / (2 + a).
HWY_INLINE Floats vector_erfc(Floats x) {
  const auto vanishes = Abs(x) > all(10.1F);
  const Floats a = IfThenZeroElse(vanishes, Abs(x));
  // Rounding a^2 would cost a^2 units in the last place, so it is kept in two parts.
  const Floats head = And(a, bits_as<Floats>(splat<Ints>(~0xfff)));
  const Floats large = Neg(head * head);
  const Floats small = (head - a) * (head + a);
  const Rounded n = round_product(large + small, std::numbers::log2e_v<float>);
  const Floats gaussian = scaled_exp(minus_n_ln2(large, n.as_float) + small, n.as_int);
  const Floats t = all(2) / (all(2) + a);
  const Floats series =
      polynomial(t - all(0.5F), 0.510791361F, 0.687160969F, 0.558939219F, 0.145740911F,
                 -0.171868056F, -0.103000581F, 0.0953287184F, 0.0483248495F, -0.0590978563F);
  const Floats tail = IfThenZeroElse(vanishes, gaussian * (t * series));
  return IfThenElse(x < all(0), all(2) - tail, IfThenElse(x == all(0), all(1), tail));
}

HWY_INLINE Floats vector_atan2(Floats y, Floats x) {
  constexpr float kPi = std::numbers::pi_v<float>;
  const auto is_steep = Abs(y) > Abs(x);
  const Floats ratio = IfThenElse(is_steep, Abs(x), Abs(y)) / IfThenElse(is_steep, Abs(y), Abs(x));
  // Two zeros, or two infinities, have no ratio.
  const Floats t = IfThenElse(Abs(x) == Abs(y), IfThenZeroElse(x == all(0), all(1)), ratio);
  const Floats square = t * t;
  const Floats series = polynomial(square, -0.333331525F, 0.199937731F, -0.142110556F, 0.106660046F,
                                   -0.0755221397F, 0.0432118587F, -0.0163679272F, 0.00292069186F);
  Floats angle = MulAdd(t * square, series, t);
  angle = IfThenElse(is_steep, all(kPi / 2) - angle, angle);
  return CopySign(IfThenElse(CopySign(all(1), x) < all(0), all(kPi) - angle, angle), y);
}

// Beyond this, the products in `sine_after_quarters` are no longer exact.
inline constexpr float kLargestAngle = 8192;

// sin(x + quarters * pi / 2), for |x| <= kLargestAngle.
HWY_INLINE Floats sine_after_quarters(Floats x, int quarters) {
  const Rounded n = round_product(x, 2 * std::numbers::inv_pi_v<float>);
  Floats r = x;
  for (const float part : {0x1.92p0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68c234p-39F}) {  // Of pi / 2.
    r = NegMulAdd(n.as_float, all(part), r);
  }
  const Floats square = r * r;
  const Floats sine =
      MulAdd(r * square, polynomial(square, -0.166666552F, 0.00833215099F, -0.000195135508F), r);
  const Floats cosine =
      polynomial(square, 1.0F, -0.5F, 0.0416666456F, -0.00138873328F, 2.44343137e-05F);
  const auto quadrant = bits_as<Vector<uint32_t>>(n.as_int + splat<Ints>(quarters));
  const auto is_odd = RebindMask(DFromV<Floats>(), TestBit(quadrant, splat<Vector<uint32_t>>(1)));
  const Floats sign = bits_as<Floats>(ShiftLeft<31>(ShiftRight<1>(quadrant)));
  return Xor(IfThenElse(is_odd, cosine, CopySign(sine, r)), sign);
}

// Applies a function of the C library to each lane.
inline HWY_NOINLINE Floats each_lane(float (*function)(float), Floats x) {
  HWY_ALIGN float lanes[kLanes<Floats>];
  Store(x, DFromV<Floats>(), lanes);
  for (float& lane : lanes) lane = function(lane);
  return Load(DFromV<Floats>(), lanes);
}

template <bool kIsCosine>
HWY_INLINE Floats vector_sinusoid(Floats x) {
  const auto is_large = Abs(x) > all(kLargestAngle);
  const Floats y = sine_after_quarters(x, kIsCosine ? 1 : 0);
  if (HWY_LIKELY(AllFalse(DFromV<Floats>(), is_large))) return y;
  return IfThenElse(is_large, each_lane(kIsCosine ? ::cosf : ::sinf, x), y);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
