// Rows of integers. Arithmetic wraps around.

#include <algorithm>
#include <bit>

#include "compute/elementwise/plain_rows.h"
#include "core/errors.h"

namespace brook::compute::rows {
namespace {

using enum Elementwise;

[[noreturn]] void throw_division_by_zero() { throw invalid_argument("integer division by zero"); }

template <class T>
T quotient(T x, T y) {
  if (y == 0) throw_division_by_zero();
  if (std::is_signed_v<T> && y == T(-1)) return T(0 - uint64_t(x));  // The lowest value would trap.
  return T(x / y);
}

template <class T>
T remainder(T x, T y) {
  return T(uint64_t(x) - uint64_t(quotient(x, y)) * uint64_t(y));
}

// Whether truncation went up, so that rounding down takes one more step.
template <class T>
bool needs_flooring(T remainder, T y) {
  return remainder != 0 && std::cmp_less(remainder, 0) != std::cmp_less(y, 0);
}

uint64_t power(uint64_t base, int64_t exponent) {
  if (exponent < 0) throw invalid_argument("an integer cannot be raised to the power {}", exponent);
  uint64_t result = 1;
  for (; exponent > 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

template <class T>
T shift_distance(T y) {
  return std::clamp<T>(y, 0, 8 * sizeof(T) - 1);
}

// The same bits come out for both signs, so the two dtypes share the code for unsigned `T`.
template <class T>
void add_signless_rows(const PlainRows& rows) {
  using Wide = uint64_t;  // Not promoted to int, whose overflow is undefined.
  rows.add(kAdd, [](T x, T y) { return T(x + y); });
  rows.add(kSub, [](T x, T y) { return T(x - y); });
  rows.add(kMul, [](T x, T y) { return T(Wide(x) * y); });
  rows.add(kNeg, [](T x) { return T(0 - x); });
  rows.add(kSquare, [](T x) { return T(Wide(x) * x); });
  rows.add(kSquaredDifference, [](T x, T y) { return T(Wide(x - y) * Wide(x - y)); });
  rows.add(kRound, [](T x) { return x; });
  rows.add(kEqual, [](T x, T y) { return x == y; });
  rows.add(kNotEqual, [](T x, T y) { return x != y; });
  rows.add(kBitwiseAnd, [](T x, T y) { return T(x & y); });
  rows.add(kBitwiseOr, [](T x, T y) { return T(x | y); });
  rows.add(kBitwiseXor, [](T x, T y) { return T(x ^ y); });
  rows.add(kInvert, [](T x) { return T(~x); });
  rows.add(kPopulationCount, [](T x) { return uint8_t(std::popcount(x)); });
}

template <class T>
void add_ordered_rows(const PlainRows& rows) {
  rows.add(kLess, [](T x, T y) { return x < y; });
  rows.add(kLessEqual, [](T x, T y) { return x <= y; });
  rows.add(kGreater, [](T x, T y) { return x > y; });
  rows.add(kGreaterEqual, [](T x, T y) { return x >= y; });
  rows.add(kMaximum, [](T x, T y) { return std::max(x, y); });
  rows.add(kMinimum, [](T x, T y) { return std::min(x, y); });
  rows.add(kClipByValue, [](T x, T low, T high) { return std::max(std::min(x, high), low); });
  rows.add(kRelu, [](T x) { return std::max<T>(x, 0); });
  rows.add(kRelu6, [](T x) { return std::clamp<T>(x, 0, 6); });
  rows.add(kReluGrad, [](T dy, T x) { return x > 0 ? dy : T(0); });
  rows.add(kRelu6Grad, [](T dy, T x) { return x > 0 && x < 6 ? dy : T(0); });
  rows.add(kLeftShift, [](T x, T y) { return T(uint64_t(x) << shift_distance(y)); });
  rows.add(kRightShift, [](T x, T y) { return T(x >> shift_distance(y)); });
}

template <class T>
void add_division_rows(const PlainRows& rows) {
  const auto divide = [](T x, T y) { return quotient(x, y); };
  rows.add(kDiv, divide);
  rows.add(kTruncateDiv, divide);
  rows.add(kTruncateMod, [](T x, T y) { return remainder(x, y); });
  rows.add(kFloorDiv,
           [](T x, T y) { return T(quotient(x, y) - needs_flooring(remainder(x, y), y)); });
  rows.add(kFloorMod, [](T x, T y) {
    const T rest = remainder(x, y);
    return needs_flooring(rest, y) ? T(rest + y) : rest;
  });
}

template <class T>
void add_signed_rows(const PlainRows& rows) {
  rows.add(kAbs, [](T x) { return x < 0 ? T(0 - uint64_t(x)) : x; });
  rows.add(kSign, [](T x) { return T((x > 0) - (x < 0)); });
  rows.add(kReciprocal, [](T x) { return quotient<T>(1, x); });
  rows.add(kPow, [](T x, T y) { return T(power(x, y)); });
}

}  // namespace

void add_integer_rows(RowTable& table) {
  for_each_type(kIntegerTypes, [&]<class T>() {
    const PlainRows rows{table, kDTypeOf<T>};
    add_signless_rows<std::make_unsigned_t<T>>(rows);
    add_ordered_rows<T>(rows);
    add_division_rows<T>(rows);
    if constexpr (std::is_signed_v<T>) add_signed_rows<T>(rows);
  });
}

}  // namespace brook::compute::rows
