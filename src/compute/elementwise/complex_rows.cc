// Rows of complex numbers.

#include <complex>

#include "compute/elementwise/analytic_rows.h"

namespace brook::compute::rows {
namespace {

using enum Elementwise;

// exp(x) - 1 without cancellation near 0, from cos(b) - 1 = -2 sin(b / 2)^2.
template <class R>
std::complex<R> complex_expm1(std::complex<R> x) {
  const R grown = std::expm1(x.real());
  const R half_sine = std::sin(x.imag() / 2);
  return {grown - 2 * (grown + 1) * half_sine * half_sine, (grown + 1) * std::sin(x.imag())};
}

// log(1 + x) without cancellation near 0, from |1 + x|^2 = 1 + a (2 + a) + b^2.
template <class R>
std::complex<R> complex_log1p(std::complex<R> x) {
  if (!(std::norm(x) < R(0.25))) return std::log(R(1) + x);
  const R a = x.real();
  const R b = x.imag();
  return {std::log1p(a * (2 + a) + b * b) / 2, std::atan2(b, 1 + a)};
}

template <class T, class R = typename T::value_type>
void add_arithmetic_rows(const PlainRows& rows) {
  rows.add(kAdd, [](T x, T y) { return x + y; });
  rows.add(kSub, [](T x, T y) { return x - y; });
  rows.add(kMul, [](T x, T y) { return x * y; });
  const auto divide = [](T x, T y) { return x / y; };
  rows.add(kDiv, divide);
  rows.add(kTruncateDiv, divide);
  rows.add(kNeg, [](T x) { return -x; });
  rows.add(kSquare, [](T x) { return x * x; });
  rows.add(kReciprocal, [](T x) { return R(1) / x; });
  rows.add(kSquaredDifference, [](T x, T y) { return T(std::norm(x - y)); });
  rows.add(kDivNoNan, [](T x, T y) { return std::norm(y) == 0 ? T(0) : x / y; });
  rows.add(kMulNoNan, [](T x, T y) { return y == T(0) ? T(0) : x * y; });
  rows.add(kXdivy, [](T x, T y) { return x == T(0) ? T(0) : x / y; });
  rows.add(kEqual, [](T x, T y) { return x == y; });
  rows.add(kNotEqual, [](T x, T y) { return x != y; });
}

template <class T>
void add_part_rows(const PlainRows& rows) {
  rows.add(kConj, [](T x) { return std::conj(x); });
  rows.add(kReal, [](T x) { return x.real(); });
  rows.add(kImag, [](T x) { return x.imag(); });
  rows.add(kAbs, [](T x) { return std::abs(x); });
  rows.add(kAngle, [](T x) { return std::arg(x); });
  rows.add(kSign, [](T x) { return x == T(0) ? T(0) : x / std::abs(x); });
  rows.add(kRound, [](T x) { return T(std::rint(x.real()), std::rint(x.imag())); });
}

template <class T, class R = typename T::value_type>
void add_function_rows(const PlainRows& rows) {
  add_common_analytic_rows<T>(rows);
  add_rare_analytic_rows<T>(rows);
  rows.add(kExp, [](T x) { return std::exp(x); });
  rows.add(kLog, [](T x) { return std::log(x); });
  rows.add(kTanh, [](T x) { return std::tanh(x); });
  rows.add(kSqrt, [](T x) { return std::sqrt(x); });
  rows.add(kRsqrt, [](T x) { return R(1) / std::sqrt(x); });
  rows.add(kPow, [](T x, T y) { return y == T(0) ? T(1) : std::pow(x, y); });
  rows.add(kExpm1, [](T x) { return complex_expm1(x); });
  rows.add(kLog1p, [](T x) { return complex_log1p(x); });
  rows.add(kXlog1py, [](T x, T y) { return x == T(0) ? T(0) : x * complex_log1p(y); });
  rows.add(kSigmoid, [](T x) { return R(1) / (R(1) + std::exp(-x)); });

  // As in TensorFlow, the first three conjugate `y` and the other two leave that to their caller.
  rows.add(kReciprocalGrad, [](T y, T dy) { return dy == T(0) ? dy : -dy * std::conj(y * y); });
  rows.add(kSqrtGrad, [](T y, T dy) { return dy == T(0) ? dy : R(0.5) * dy / std::conj(y); });
  rows.add(kRsqrtGrad,
           [](T y, T dy) { return dy == T(0) ? dy : R(-0.5) * dy * std::conj(y * y * y); });
  rows.add(kTanhGrad, [](T y, T dy) { return dy * (R(1) - y * y); });
  rows.add(kSigmoidGrad, [](T y, T dy) { return dy * y * (R(1) - y); });
}

}  // namespace

void add_complex_rows(RowTable& table) {
  for_each_type(kComplexTypes, [&]<class T>() {
    const PlainRows rows{table, kDTypeOf<T>};
    add_arithmetic_rows<T>(rows);
    add_part_rows<T>(rows);
    add_function_rows<T>(rows);
  });
}

}  // namespace brook::compute::rows
