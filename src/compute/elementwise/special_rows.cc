// Rows of special functions, all computed in double precision.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "compute/elementwise/plain_rows.h"

namespace brook::compute::rows {
namespace {

using enum Elementwise;
namespace eigen = Eigen::numext;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

double log_gamma(double x) {
  int sign = 0;  // std::lgamma writes it to a global.
  return ::lgamma_r(x, &sign);
}

double inverse_normal(double p) { return p < 0 || p > 1 ? kNaN : eigen::ndtri(p); }

double inverse_erf(double y) {
  const double size = std::abs(y);
  const double guess = -inverse_normal((1 - size) / 2) / std::numbers::sqrt2;
  if (!(size < 0.5)) return std::copysign(guess, y);
  // A Newton step brings back the digits that 1 - size dropped.
  const double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-guess * guess);
  return std::copysign(guess - (std::erf(guess) - size) / slope, y);
}

// The series for zeta takes a step for each unit that its argument lies below zero.
bool is_out_of_reach(double q) { return q < -1e5 && q != std::floor(q); }

// At a pole only the parity of the order counts, which Eigen finds by a cast to an integer.
double castable(double order, double q) {
  return q <= 0 && q == std::floor(q) ? std::min(order, 0x1p62) : order;
}

double zeta(double x, double q) {
  return is_out_of_reach(q) ? kNaN : eigen::zeta(castable(x, q), q);
}

double polygamma(double order, double x) {
  return order != 0 && is_out_of_reach(x) ? kNaN : eigen::polygamma(castable(order, x), x);
}

template <class T>
void add_rows(const PlainRows& rows) {
  using D = double;
  rows.add(kLgamma, [](T x) { return T(log_gamma(x)); });
  rows.add(kDigamma, [](T x) { return T(eigen::digamma(D(x))); });
  rows.add(kErfinv, [](T y) { return T(inverse_erf(y)); });
  rows.add(kNdtri, [](T p) { return T(inverse_normal(p)); });
  rows.add(kBesselI0e, [](T x) { return T(eigen::bessel_i0e(D(x))); });
  rows.add(kBesselI1e, [](T x) { return T(eigen::bessel_i1e(D(x))); });
  rows.add(kIgamma, [](T a, T x) { return T(eigen::igamma(D(a), D(x))); });
  rows.add(kIgammac, [](T a, T x) { return T(eigen::igammac(D(a), D(x))); });
  rows.add(kIgammaGradA, [](T a, T x) { return T(eigen::igamma_der_a(D(a), D(x))); });
  rows.add(kPolygamma, [](T order, T x) { return T(polygamma(order, x)); });
  rows.add(kZeta, [](T x, T q) { return T(zeta(x, q)); });
  rows.add(kBetainc, [](T a, T b, T x) { return T(eigen::betainc(D(a), D(b), D(x))); });
}

}  // namespace

void add_special_rows(RowTable& table) {
  add_rows<float>({table, DType::kFloat32});
  add_rows<double>({table, DType::kFloat64});
}

}  // namespace brook::compute::rows
