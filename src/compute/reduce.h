#pragma once

// The one reducer.

#include <cstdint>
#include <span>

#include "core/value.h"

namespace brook::compute {

// On bool, kMin is "all" and kMax is "any". kMin and kMax propagate NaN.
enum class Reduction { kSum, kMean, kProduct, kMin, kMax };

// Strides are in elements. An axis with `to` == 0 is reduced.
struct ReduceAxis {
  int64_t extent;
  int64_t from;
  int64_t to;
};
using ReduceAxes = SmallVector<ReduceAxis, 8>;

// Overwrites the target; reducing nothing gives the identity. Half types accumulate in float32,
// long sums are blocked, and the result does not depend on the number of threads. Trusts its
// caller.
void reduce_strided(Reduction reduction, DType dtype, const void* from, void* to,
                    std::span<const ReduceAxis> axes);

// Reduces the given axes of `x`, each in [0, rank), and keeps them with size 1.
Value reduce(Reduction reduction, const Value& x, std::span<const int64_t> axes);

}  // namespace brook::compute
