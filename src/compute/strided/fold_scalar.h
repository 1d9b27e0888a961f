#pragma once

// Folding one element at a time: for any strides, and for the dtypes that have no vector code.

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "compute/strided/fold.h"

namespace brook::compute {

template <Reduction kOp, class T>
constexpr T fold_identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (kOp == Reduction::kMin) {
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  } else if constexpr (kOp == Reduction::kMax) {
    return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
  } else {
    return T(kOp == Reduction::kSum ? 0 : 1);
  }
}

// Sums and products of integers take unsigned types, which wrap around.
template <Reduction kOp, class T>
T fold_two(T a, T b) {
  if constexpr (kOp == Reduction::kSum) {
    return a + b;
  } else if constexpr (kOp == Reduction::kProduct) {
    return static_cast<std::conditional_t<sizeof(T) < 4, uint32_t, T>>(a) * b;
  } else {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(b)) return b;
    }
    return (kOp == Reduction::kMin ? b < a : a < b) ? b : a;
  }
}

template <Reduction kOp, class T>
void clear_elements(void* to, int64_t count) {
  std::fill_n(static_cast<T*>(to), count, fold_identity<kOp, T>());
}

// Folds the whole groups of 32 bytes in a line of adjacent integers, which compilers vectorize.
// Returns how many elements that is.
template <Reduction kOp, class T>
int64_t fold_groups(const T* __restrict from, T* __restrict to, const Loop& line) {
  constexpr int kGroup = 32 / sizeof(T);
  const int64_t count = line.extent / kGroup * kGroup;
  if (line.from != 1 || count == 0 || (line.to != 0 && line.to != 1)) return 0;
  T partial[kGroup];
  std::fill_n(partial, kGroup, fold_identity<kOp, T>());
  T* __restrict target = line.to == 0 ? partial : to;
  for (int64_t i = 0; i < count; i += kGroup, target += line.to * kGroup) {
#pragma GCC ivdep
    for (int j = 0; j < kGroup; ++j) target[j] = fold_two<kOp>(target[j], from[i + j]);
  }
  if (line.to == 0) {
    for (const T item : partial) *to = fold_two<kOp>(*to, item);
  }
  return count;
}

template <Reduction kOp, class T>
[[gnu::noinline]] void fold_elements(const void* source, void* target, const Loop& outer_loop,
                                     const Loop& inner_loop) {
  const Loop outer = outer_loop;
  const Loop inner = inner_loop;
  for (int64_t row = 0; row < outer.extent; ++row) {
    const T* from = static_cast<const T*>(source) + row * outer.from;
    T* to = static_cast<T*>(target) + row * outer.to;
    int64_t i = 0;
    if constexpr (std::is_integral_v<T> && kOp != Reduction::kProduct) {
      i = fold_groups<kOp>(from, to, inner);
    }
    if (inner.to != 0) {
      for (; i < inner.extent; ++i) {
        to[i * inner.to] = fold_two<kOp>(to[i * inner.to], from[i * inner.from]);
      }
      continue;
    }
    // Two chains, to hide the latency of each step.
    T even = fold_identity<kOp, T>();
    T odd = even;
    for (; i + 2 <= inner.extent; i += 2) {
      even = fold_two<kOp>(even, from[i * inner.from]);
      odd = fold_two<kOp>(odd, from[(i + 1) * inner.from]);
    }
    if (i < inner.extent) even = fold_two<kOp>(even, from[i * inner.from]);
    *to = fold_two<kOp>(*to, fold_two<kOp>(even, odd));
  }
}

}  // namespace brook::compute
