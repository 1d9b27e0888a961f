#pragma once

// The rows that the standard library has for real and complex numbers alike.

#include <cmath>
#include <complex>

#include "compute/elementwise/plain_rows.h"

namespace brook::compute::rows {

template <class T>
void add_common_analytic_rows(const PlainRows& rows) {
  using enum Elementwise;
  rows.add(kSin, [](T x) { return std::sin(x); });
  rows.add(kCos, [](T x) { return std::cos(x); });
  rows.add(kAtan, [](T x) { return std::atan(x); });
  rows.add(kXlogy, [](T x, T y) { return x == T(0) ? T(0) : x * std::log(y); });
}

template <class T>
void add_rare_analytic_rows(const PlainRows& rows) {
  using enum Elementwise;
  rows.add(kTan, [](T x) { return std::tan(x); });
  rows.add(kAsin, [](T x) { return std::asin(x); });
  rows.add(kAcos, [](T x) { return std::acos(x); });
  rows.add(kSinh, [](T x) { return std::sinh(x); });
  rows.add(kCosh, [](T x) { return std::cosh(x); });
  rows.add(kAsinh, [](T x) { return std::asinh(x); });
  rows.add(kAcosh, [](T x) { return std::acosh(x); });
  rows.add(kAtanh, [](T x) { return std::atanh(x); });
}

}  // namespace brook::compute::rows
