#pragma once

// An estimate of the kernels' cycles, on a core that does two loads and two multiply-adds a cycle.

#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {

inline constexpr double kLineBytes = 64;
// The part of the first cache that operands can count on.
inline constexpr double kFirstCacheBytes = 24 << 10;

// `count` over `side`, rounded up.
inline double tiles_in(double count, double side) {
  const double ratio = count / side;
  return ratio < 0x1p52 ? static_cast<double>(static_cast<int64_t>(ratio + 0.999999)) : ratio;
}

// For one box, with its operands in the second cache. `whole` is of all the scheme's axes.
double kernel_cycles(const Scheme& scheme, const Axes& box, const Sizes& whole);

}  // namespace brook::compute::contraction
