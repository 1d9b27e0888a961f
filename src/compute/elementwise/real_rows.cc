// The rows of floats that are left to the C library.

#include <cmath>

#include "compute/elementwise/analytic_rows.h"

namespace brook::compute::rows {
namespace {

using enum Elementwise;

template <class T>
void add_float_rows(const PlainRows& rows) {
  add_rare_analytic_rows<T>(rows);
  rows.add(kNextAfter, [](T x, T y) { return std::nextafter(x, y); });
  rows.add(kXlog1py, [](T x, T y) { return x == 0 ? T(0) : x * std::log1p(y); });
  rows.add(kTruncateMod, [](T x, T y) { return std::fmod(x, y); });
  rows.add(kFloorMod, [](T x, T y) {
    const T rest = std::fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
  });
  rows.add(kComplex, [](T real, T imag) { return std::complex<T>(real, imag); });
}

double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

// float32 has vector code for these.
void add_double_rows(const PlainRows& rows) {
  add_common_analytic_rows<double>(rows);
  rows.add(kPow, [](double x, double y) { return std::pow(x, y); });
  rows.add(kAtan2, [](double y, double x) { return std::atan2(y, x); });
  rows.add(kExpm1, [](double x) { return std::expm1(x); });
  rows.add(kLog1p, [](double x) { return std::log1p(x); });
  rows.add(kErf, [](double x) { return std::erf(x); });
  rows.add(kErfc, [](double x) { return std::erfc(x); });
  rows.add(kElu, [](double x) { return x < 0 ? std::expm1(x) : x; });
  rows.add(kSelu,
           [](double x) { return x < 0 ? kSeluScaleTimesAlpha * std::expm1(x) : kSeluScale * x; });
  rows.add(kSoftplus,
           [](double x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); });
  rows.add(kSoftplusGrad, [](double dy, double x) { return dy * sigmoid(x); });
}

}  // namespace

void add_real_rows(RowTable& table) {
  add_float_rows<float>({table, DType::kFloat32});
  add_float_rows<double>({table, DType::kFloat64});
  add_double_rows({table, DType::kFloat64});
}

}  // namespace brook::compute::rows
