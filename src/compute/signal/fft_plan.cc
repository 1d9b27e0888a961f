#include "compute/signal/fft_plan.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <numbers>

namespace brook::compute {
namespace {

constexpr size_t kKeptPlans = 16;

// exp(-2 pi i k / n) for k in [0, n). Exact at the quarter turns.
template <class T>
std::complex<T> unit_root(int64_t k, int64_t n) {
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(4 * k % n) / static_cast<double>(n);
  std::complex<double> root(std::cos(angle), -std::sin(angle));
  for (int64_t turns = 4 * k / n; turns > 0; --turns) root = {root.imag(), -root.real()};
  return std::complex<T>(root);
}

// Empty if a prime factor is too large. Fours come first: they are cheapest, and the first passes
// of a lone transform are too narrow for vectors.
std::vector<int> radices_of(int64_t length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  };
  take(4);
  take(2);
  for (int radix = 3; radix <= kMaxRadix; radix += 2) take(radix);
  return length == 1 ? radices : std::vector<int>();
}

// The least of 2^k, 3 * 2^k and 5 * 2^k that is at least `length`.
int64_t smooth_length(int64_t length) {
  const auto power = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(length)));
  for (const int64_t shorter : {power / 8 * 5, power / 4 * 3}) {
    if (shorter >= length) return shorter;
  }
  return power;
}

template <class T>
void multiply_rows(Planes<T> data, const std::vector<std::complex<T>>& factors, int64_t width) {
  int64_t at = 0;
  for (const std::complex<T> factor : factors) {
    for (const int64_t end = at + width; at < end; ++at) {
      const T re = data.re[at];
      const T im = data.im[at];
      data.re[at] = re * factor.real() - im * factor.imag();
      data.im[at] = re * factor.imag() + im * factor.real();
    }
  }
}

}  // namespace

template <class T>
std::shared_ptr<const FftPlan<T>> FftPlan<T>::get(int64_t length) {
  static std::mutex mutex;
  static std::vector<std::shared_ptr<const FftPlan>> kept;  // The most recent first.
  const std::scoped_lock lock(mutex);
  auto found = std::ranges::find(kept, length, [](const auto& plan) { return plan->length_; });
  if (found == kept.end()) {
    if (kept.size() == kKeptPlans) kept.pop_back();
    found = kept.insert(kept.end(), std::make_shared<const FftPlan>(length));
  }
  std::rotate(kept.begin(), found, found + 1);
  return kept.front();
}

template <class T>
FftPlan<T>::FftPlan(int64_t length) : length_(length), half_roots_(length / 2 + 1) {
  for (int64_t k = 0; k <= length / 2; ++k) half_roots_[k] = unit_root<T>(k, 2 * length);
  int64_t rest = length;
  for (const int radix : radices_of(length)) {
    Stage& stage = stages_.emplace_back(Stage{radix, rest / radix});
    stage.twiddles.reserve(stage.groups * (radix - 1));
    for (int64_t group = 0; group < stage.groups; ++group) {
      for (int k = 1; k < radix; ++k) stage.twiddles.push_back(unit_root<T>(group * k, rest));
    }
    for (int k = 0; k < radix; ++k) stage.roots.push_back(unit_root<T>(k, radix));
    rest /= radix;
  }
  if (rest > 1) plan_convolution();
}

template <class T>
void FftPlan<T>::plan_convolution() {
  const int64_t size = smooth_length(2 * length_ - 1);
  convolver_ = std::make_unique<const FftPlan>(size);
  std::vector<T> memory(4 * size);
  const Planes<T> filter{&memory[0], &memory[size]};
  for (int64_t k = 0, square = 0; k < length_; ++k) {
    chirp_.push_back(unit_root<T>(square, 2 * length_));
    square = (square + 2 * k + 1) % (2 * length_);
    for (const int64_t at : {k, (size - k) % size}) {
      filter.re[at] = chirp_[k].real() / static_cast<T>(size);
      filter.im[at] = -chirp_[k].imag() / static_cast<T>(size);
    }
  }
  const Planes<T> spectrum = convolver_->run(filter, {&memory[2 * size], &memory[3 * size]}, 1);
  for (int64_t k = 0; k < size; ++k) chirp_spectrum_.emplace_back(spectrum.re[k], spectrum.im[k]);
}

template <class T>
Planes<T> FftPlan<T>::run(Planes<T> data, Planes<T> spare, int64_t width) const {
  if (convolver_) return run_convolution(data, spare, width);
  for (const Stage& stage : stages_) {
    run_pass(FftPass<T>{stage.radix, stage.groups, width,
                        reinterpret_cast<const T*>(stage.twiddles.data()),
                        reinterpret_cast<const T*>(stage.roots.data()), data, spare});
    std::swap(data, spare);
    width *= stage.radix;
  }
  return data;
}

template <class T>
Planes<T> FftPlan<T>::run_convolution(Planes<T> data, Planes<T> spare, int64_t width) const {
  multiply_rows(data, chirp_, width);
  for (T* part : {data.re, data.im}) std::fill(part + length_ * width, part + rows() * width, T{0});
  const Planes<T> spectrum = convolver_->run(data, spare, width);
  multiply_rows(spectrum, chirp_spectrum_, width);
  const Planes<T> other = spectrum.re == data.re ? spare : data;
  const Planes<T> result = convolver_->run(spectrum.swapped(), other.swapped(), width).swapped();
  multiply_rows(result, chirp_, width);
  return result;
}

template class FftPlan<float>;
template class FftPlan<double>;

}  // namespace brook::compute
