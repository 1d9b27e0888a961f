#pragma once

// The vector loop of the FFT: one pass of Stockham's self-sorting algorithm.

#include <cstdint>

namespace brook::compute {

// A larger prime factor is cheaper by Bluestein's convolution.
inline constexpr int kMaxRadix = 31;

// Complex numbers with their parts in separate arrays, so that vector code needs no shuffles.
template <class T>
struct Planes {
  T* re;
  T* im;

  // Swapping the parts before and after a forward transform makes it the inverse one.
  Planes swapped() const { return {im, re}; }
};

// Reads [radix, groups, width] and writes [groups, radix, width].
template <class T>
struct FftPass {
  int radix;  // 2, 4 or an odd number up to kMaxRadix.
  int64_t groups;
  int64_t width;
  const T* twiddles;  // [groups, radix - 1], as (re, im).
  const T* roots;     // For an odd radix, its roots of unity, as (re, im).
  Planes<T> from;
  Planes<T> to;
};

void run_pass(const FftPass<float>& pass);
void run_pass(const FftPass<double>& pass);

}  // namespace brook::compute
