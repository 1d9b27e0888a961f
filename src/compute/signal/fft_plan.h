#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "compute/signal/butterflies.h"

namespace brook::compute {

// The tables for forward, unscaled transforms of one length, in float or double. Immutable.
template <class T>
class FftPlan {
 public:
  // The plans of the lengths used last are kept. `length` is positive.
  static std::shared_ptr<const FftPlan> get(int64_t length);
  explicit FftPlan(int64_t length);

  // How many rows the arrays of `run` must have room for.
  int64_t rows() const { return convolver_ ? convolver_->length_ : length_; }
  // Transforms each column of `data`, of shape [length, width], so vectors run across transforms.
  // Overwrites both arrays, and returns the one that holds the result.
  Planes<T> run(Planes<T> data, Planes<T> spare, int64_t width) const;
  // exp(-pi i k / length) for k up to length / 2, which join the two halves of a real transform.
  const std::complex<T>* half_roots() const { return half_roots_.data(); }

 private:
  struct Stage {
    int radix;
    int64_t groups;
    std::vector<std::complex<T>> twiddles;
    std::vector<std::complex<T>> roots;
  };

  void plan_convolution();
  Planes<T> run_convolution(Planes<T> data, Planes<T> spare, int64_t width) const;

  int64_t length_;
  std::vector<Stage> stages_;
  std::vector<std::complex<T>> half_roots_;
  // With a large prime factor, the transform is a convolution with a chirp (Bluestein, 1970).
  std::unique_ptr<const FftPlan> convolver_;
  std::vector<std::complex<T>> chirp_;
  std::vector<std::complex<T>> chirp_spectrum_;
};

extern template class FftPlan<float>;
extern template class FftPlan<double>;

}  // namespace brook::compute
