// The strategy that takes everything: scalar loops over the axes as they are.

#include <algorithm>
#include <complex>
#include <utility>

#include "compute/contraction/scalar_epilogue.h"
#include "compute/contraction/strategy.h"
#include "core/parallel.h"

namespace brook::compute::contraction {
namespace {

// Outputs that are summed side by side, which hides the latency of each addition.
constexpr int64_t kRowLength = 64;
// Terms in a partial sum. Adding those up apart keeps the rounding error of a long sum small.
constexpr int64_t kTermsInPart = 512;

template <class T>
T conjugate_if(bool, T x) {
  return x;
}
template <class Real>
std::complex<Real> conjugate_if(bool conjugate, std::complex<Real> x) {
  return conjugate ? std::conj(x) : x;
}

class Loops final : public Strategy {
 public:
  explicit Loops(const Contraction& problem)
      : dtype_(problem.dtype),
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
    dispatch(kStoredTypes, dtype_, [&]<class T>() {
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
    const ScalarEpilogue<T> output(c, epilogue);
    const int64_t pieces = ceil_div(row_.extent, kRowLength);
    const double cycles = 2.0 * std::min(row_.extent, kRowLength) * (terms() + 1);
    parallel_for(pieces * volume(outer_), cycles, [&](int64_t begin, int64_t end) {
      Odometer at(outer_, begin / pieces);
      for (int64_t j = begin % pieces * kRowLength; begin < end; ++begin) {
        run_row(a, b, output, moved(*at, row_, j), std::min(kRowLength, row_.extent - j));
        j += kRowLength;
        if (j < row_.extent) continue;
        j = 0;
        at.advance();
      }
    });
  }

  template <class T>
  void run_row(const T* a, const T* b, const ScalarEpilogue<T>& output, const Offsets& start,
               int64_t length) const {
    using Part = typename Sums<T>::Part;
    using Total = typename Sums<T>::Total;
    Part parts[kRowLength];
    Total totals[kRowLength];
    std::fill_n(parts, length, Part());
    std::fill_n(totals, length, Total());
    Odometer at(outer_sum_);
    for (int64_t term = 0, k = 0, count = terms(); term < count; ++term) {
      const T* x = a + start.a + at->a + k * inner_sum_.a;
      const T* y = b + start.b + at->b + k * inner_sum_.b;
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
    for (int64_t j = 0; j < length; ++j) {
      output.store(totals[j] + Total(parts[j]), moved(start, row_, j));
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
