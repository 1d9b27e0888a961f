// The strategy that takes everything: scalar loops over the axes as they are.

#include <algorithm>
#include <complex>
#include <type_traits>
#include <utility>

#include "compute/contraction/strategy.h"
#include "core/parallel.h"

namespace brook::compute::contraction {
namespace {

// Outputs that are summed side by side, which hides the latency of each addition.
constexpr int64_t kRowLength = 64;
// Terms in a partial sum. Adding those up apart keeps the rounding error of a long sum small.
constexpr int64_t kTermsInPart = 512;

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

template <class T>
T conjugate_if(bool, T x) {
  return x;
}
template <class Real>
std::complex<Real> conjugate_if(bool conjugate, std::complex<Real> x) {
  return conjugate ? std::conj(x) : x;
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

// Integers wrap, so a signed type gives the same bits as its unsigned twin.
DType without_sign(DType dtype) {
  if (dtype == DType::kInt8) return DType::kUInt8;
  if (dtype == DType::kInt16) return DType::kUInt16;
  if (dtype == DType::kInt32) return DType::kUInt32;
  return dtype == DType::kInt64 ? DType::kUInt64 : dtype;
}

// Removes the first axis and returns it.
Axis take_first(Axes& axes) {
  if (axes.empty()) return {1, 0, 0, 0};
  const Axis first = axes[0];
  axes.erase(0);
  return first;
}

class Loops final : public Strategy {
 public:
  explicit Loops(const Contraction& problem)
      : dtype_(without_sign(problem.dtype)),
        conjugate_a_(problem.conjugate_a),
        conjugate_b_(problem.conjugate_b),
        outer_(select(problem.axes, [](const Axis& x) { return x.c != 0; })),
        outer_sum_(select(problem.axes, [](const Axis& x) { return x.c == 0; })) {
    sort_by(outer_, &Axis::c);
    sort_by(outer_sum_, &Axis::a);
    row_ = take_first(outer_);
    inner_sum_ = take_first(outer_sum_);
  }

  void run(const void* a, const void* b, void* c, const Epilogue& epilogue) const override {
    constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> kUnsignedTypes;
    dispatch(kFloatTypes | kHalfTypes | kComplexTypes | kUnsignedTypes, dtype_, [&]<class T>() {
      run_as(static_cast<const T*>(a), static_cast<const T*>(b), static_cast<T*>(c), epilogue);
    });
  }

  std::string describe() const override {
    return "loops: " + std::to_string(row_.extent * volume(outer_)) + " sums of " +
           std::to_string(terms());
  }

 private:
  int64_t terms() const { return inner_sum_.extent * volume(outer_sum_); }

  template <class T>
  void run_as(const T* a, const T* b, T* c, const Epilogue& epilogue) const {
    const int64_t pieces = ceil_div(row_.extent, kRowLength);
    const double cycles = 2.0 * std::min(row_.extent, kRowLength) * (terms() + 1);
    parallel_for(pieces * volume(outer_), cycles, [&](int64_t begin, int64_t end) {
      Odometer at(outer_, begin / pieces);
      for (int64_t j = begin % pieces * kRowLength; begin < end; ++begin) {
        run_row(a + at->a + j * row_.a, b + at->b + j * row_.b, c + at->c + j * row_.c,
                std::min(kRowLength, row_.extent - j), epilogue);
        j += kRowLength;
        if (j < row_.extent) continue;
        j = 0;
        at.advance();
      }
    });
  }

  template <class T>
  void run_row(const T* a, const T* b, T* c, int64_t length, const Epilogue& epilogue) const {
    using Part = typename Sums<T>::Part;
    using Total = typename Sums<T>::Total;
    Part parts[kRowLength];
    Total totals[kRowLength];
    std::fill_n(parts, length, Part());
    std::fill_n(totals, length, Total());
    Odometer at(outer_sum_);
    for (int64_t term = 0, k = 0, count = terms(); term < count; ++term) {
      const T* x = a + at->a + k * inner_sum_.a;
      const T* y = b + at->b + k * inner_sum_.b;
      for (int64_t j = 0; j < length; ++j) {
        parts[j] += times(conjugate_if(conjugate_a_, Part(x[j * row_.a])),
                          conjugate_if(conjugate_b_, Part(y[j * row_.b])));
      }
      if (++k == inner_sum_.extent) {
        k = 0;
        at.advance();
      }
      if ((term + 1) % kTermsInPart != 0) continue;
      for (int64_t j = 0; j < length; ++j) totals[j] += std::exchange(parts[j], Part());
    }
    const Total alpha = coefficient<Total>(epilogue.alpha);
    const Total beta = coefficient<Total>(epilogue.beta);
    for (int64_t j = 0; j < length; ++j) {
      Total sum = totals[j] + Total(parts[j]);
      if (alpha != Total(1)) sum = times(alpha, sum);
      if (beta != Total(0)) sum += times(beta, Total(Part(c[j * row_.c])));
      c[j * row_.c] = T(Part(sum));
    }
  }

  DType dtype_;
  bool conjugate_a_;
  bool conjugate_b_;
  Axes outer_;
  Axes outer_sum_;
  Axis row_;
  Axis inner_sum_;
};

}  // namespace

StrategyPtr plan_loops(const Contraction& problem) { return std::make_shared<Loops>(problem); }

}  // namespace brook::compute::contraction
