#pragma once

// Arithmetic on shapes. What can fail throws kInvalidArgument.

#include <cstdint>

#include "brook/shape.h"

namespace brook {

using detail::SmallVector;

// A short list of integers that is not a shape: strides, axes, coordinates.
using Dims = Shape;

// The strides, in elements, of a dense row-major tensor.
Dims dense_strides(const Shape& shape);
// The product of the sizes of the axes from `begin` up to `end`.
int64_t product(const Shape& shape, int begin, int end);
// `axis` in [0, rank), given one in [-rank, rank).
int normalize_axis(int64_t axis, int rank);
// NumPy's rule.
Shape broadcast_shapes(const Shape& a, const Shape& b);
PartialShape broadcast_shapes(const PartialShape& a, const PartialShape& b);
// Strides that read a dense tensor of shape `from` as one of shape `to`, to which it broadcasts.
Dims broadcast_strides(const Shape& from, const Shape& to);

// These throw on overflow.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_multiply(int64_t a, int64_t b);

// The size of an axis of which both hold; either may be kUnknown.
int64_t merge_dims(int64_t a, int64_t b);

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

}  // namespace brook
