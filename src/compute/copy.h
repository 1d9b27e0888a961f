#pragma once

// The one strided copy: transposes, slices, broadcasts, tiles, reversals and diagonals.

#include <cstdint>
#include <span>

#include "core/value.h"

namespace brook::compute {

// Strides are in elements. `from` may be zero or negative; the targets must not overlap.
struct CopyAxis {
  int64_t extent;
  int64_t from;
  int64_t to;
};
using CopyAxes = SmallVector<CopyAxis, 8>;

// Assigns elements of any dtype, with the axes in any order. Trusts its caller.
void copy_strided(DType dtype, const void* from, void* to, std::span<const CopyAxis> axes);

// Axis i of the result is axis `permutation[i]` of `x`. Shares the elements if none has to move.
Value transpose(const Value& x, std::span<const int64_t> permutation);

// `x` must broadcast to `shape`. Shares the elements if none has to be repeated.
Value broadcast_to(const Value& x, const Shape& shape);

}  // namespace brook::compute
