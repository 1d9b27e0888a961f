#pragma once

// An epilogue applied to one element at a time, for every dtype.

#include <cmath>
#include <complex>
#include <type_traits>

#include "compute/contraction/axes.h"

namespace brook::compute::contraction {

// Signed integers run as unsigned ones.
inline constexpr auto kStoredTypes =
    kFloatTypes | kHalfTypes | kComplexTypes | Types<uint8_t, uint16_t, uint32_t, uint64_t>();

// The types of a partial sum and of the sum of those.
template <class T>
struct Sums {
  using Part = float;
  using Total = double;
};
template <class T>
  requires std::is_unsigned_v<T>
struct Sums<T> {
  using Part = uint64_t;
  using Total = uint64_t;
};
template <>
struct Sums<double> {
  using Part = double;
  using Total = double;
};
template <class Real>
struct Sums<std::complex<Real>> {
  using Part = std::complex<Real>;
  using Total = Complex128;
};

template <class T>
T times(T x, T y) {
  return x * y;
}
// Without the standard operator's slow recovery of infinities, which the vector code lacks too.
template <class Real>
std::complex<Real> times(std::complex<Real> x, std::complex<Real> y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

template <class Total>
Total coefficient(Complex128 x) {
  if constexpr (std::is_same_v<Total, Complex128>) {
    return x;
  } else if constexpr (std::is_same_v<Total, double>) {
    return x.real();
  } else {
    constexpr double kLimit = 0x1p63;
    return std::abs(x.real()) < kLimit ? static_cast<Total>(static_cast<int64_t>(x.real())) : 0;
  }
}

template <class T>
class ScalarEpilogue {
 public:
  using Part = typename Sums<T>::Part;
  using Total = typename Sums<T>::Total;

  ScalarEpilogue(void* c, const Epilogue& epilogue)
      : c_(static_cast<T*>(c)),
        residual_(static_cast<const T*>(epilogue.residual)),
        bias_(static_cast<const T*>(epilogue.bias)),
        alpha_(coefficient<Total>(epilogue.alpha)),
        beta_(coefficient<Total>(epilogue.beta)),
        low_(epilogue.low),
        high_(epilogue.high),
        scales_(alpha_ != Total(1)),
        reads_c_(beta_ != Total(0)) {}

  [[gnu::always_inline]] void store(Total sum, const Offsets& at) const {
    if (scales_) sum = times(alpha_, sum);
    if (reads_c_) sum += times(beta_, Total(Part(c_[at.c])));
    if (residual_) sum += Total(Part(residual_[at.c]));
    if (bias_) sum += Total(Part(bias_[at.bias]));
    if constexpr (std::is_same_v<Total, double>) {
      sum = sum < low_ ? low_ : sum;
      sum = sum > high_ ? high_ : sum;
    }
    c_[at.c] = T(Part(sum));
  }

 private:
  T* c_;
  const T* residual_;
  const T* bias_;
  Total alpha_;
  Total beta_;
  double low_;
  double high_;
  bool scales_;
  bool reads_c_;
};

}  // namespace brook::compute::contraction
