// The commonest elementary functions of float64 vectors, within a few units in the last place for
// every input. Included once for each of Highway's targets.

#if defined(BROOK_VECTOR_MATH64_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef BROOK_VECTOR_MATH64_INL_H
#undef BROOK_VECTOR_MATH64_INL_H
#else
#define BROOK_VECTOR_MATH64_INL_H
#endif

#include <limits>
#include <numbers>

#include "compute/elementwise/vector_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::rows::HWY_NAMESPACE::wide {

using Doubles = Vector<double>;
using Bits = Vector<uint64_t>;

// ln 2 in two parts. The first is so short that its product with an exponent is exact.
inline constexpr double kLn2High = 0x1.62e42feep-1;
inline constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
// Adding it rounds to an integer, and leaves that in the low bits.
inline constexpr double kShift = 0x1.8p52;

HWY_INLINE Doubles all(double value) { return splat<Doubles>(value); }

HWY_INLINE Doubles round_product(Doubles x, double scale) {
  return MulAdd(x, all(scale), all(kShift)) - all(kShift);
}

// For whole n in [-1022, 1023].
HWY_INLINE Doubles power_of_two(Doubles n) {
  return bits_as<Doubles>(ShiftLeft<52>(bits_as<Bits>(n + all(kShift + 1023))));
}

// exp(x - n ln 2) - 1 by its Taylor series, where n is the integer nearest to x / ln 2.
HWY_INLINE Doubles reduced_expm1(Doubles x, Doubles n) {
  const Doubles r = NegMulAdd(n, all(kLn2Low), NegMulAdd(n, all(kLn2High), x));
  const Doubles series =
      polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
                 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
  return MulAdd(r * r, series, r);
}

// Scales in two steps, so that it reaches both denormals and infinity.
HWY_INLINE Doubles vector_exp(Doubles x) {
  const auto vanishes = x < all(-746);
  x = IfThenZeroElse(vanishes, at_most(x, 710));
  const Doubles n = round_product(x, std::numbers::log2e);
  const Doubles half = round_product(n, 0.5);
  const Doubles first = power_of_two(half);
  return IfThenZeroElse(vanishes,
                        MulAdd(reduced_expm1(x, n), first, first) * power_of_two(n - half));
}

HWY_INLINE Doubles vector_tanh(Doubles x) {
  const Doubles twice = at_most(Abs(x), 20) * all(2);
  const Doubles n = round_product(twice, std::numbers::log2e);
  const Doubles grown = MulAdd(reduced_expm1(twice, n), power_of_two(n), power_of_two(n) - all(1));
  return CopySign(grown / (grown + all(2)), x);
}

HWY_INLINE Doubles vector_sigmoid(Doubles x) {
  const Doubles small = vector_exp(Neg(Abs(x)));
  return IfThenElse(x < all(0), small, all(1)) / (all(1) + small);
}

// x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2), and log(1 + f) = 2 atanh(f / (2 + f)).
HWY_INLINE Doubles vector_log(Doubles x) {
  using Limits = std::numeric_limits<double>;
  const auto is_denormal = Abs(x) < all(Limits::min());
  const Bits low_end = bits_as<Bits>(all(std::numbers::sqrt2 / 2));
  const Bits bits = bits_as<Bits>(Abs(x) * IfThenElse(is_denormal, all(0x1p52), all(1))) +
                    (bits_as<Bits>(all(1)) - low_end);
  const Doubles f = bits_as<Doubles>(ShiftRight<12>(ShiftLeft<12>(bits)) + low_end) - all(1);
  const Doubles n = bits_as<Doubles>(ShiftRight<52>(bits) + bits_as<Bits>(all(kShift))) -
                    IfThenElse(is_denormal, all(kShift + 1023 + 52), all(kShift + 1023));
  const Doubles s = f / (all(2) + f);
  const Doubles rest = s * s *
                       polynomial(s * s, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15,
                                  2. / 17, 2. / 19, 2. / 21);
  Doubles y = MulAdd(n, all(kLn2High), f - MulSub(s, f - rest, n * all(kLn2Low)));
  y = IfThenElse(x < all(Limits::infinity()), y, x);
  y = IfThenElse(x < all(0), all(Limits::quiet_NaN()), y);
  return IfThenElse(x == all(0), all(-Limits::infinity()), y);
}

}  // namespace brook::compute::rows::HWY_NAMESPACE::wide
HWY_AFTER_NAMESPACE();

#endif
