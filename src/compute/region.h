#pragma once

// Evenly strided parts of dense tensors, and copies between them. Everything here takes any dtype
// and trusts its caller.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// The elements at `offset + sum(coordinate[i] * strides[i])`, for each coordinate within `shape`.
struct Region {
  // All of a dense tensor.
  explicit Region(const Shape& dense_shape);

  // Keeps `extent` positions of `axis`, from `begin` on and `step` apart. `step` may be negative.
  Region& narrow(int axis, int64_t begin, int64_t extent, int64_t step = 1);
  bool is_empty() const;

  int64_t offset = 0;
  Shape shape;
  Dims strides;
};

// The elements of `region`, in `shape`. Shares those of `x` if they are adjacent and in order.
Value read_region(const Value& x, const Region& region, const Shape& shape);
// `from` has as many elements as `target`.
void write_region(Value& to, const Region& target, const Value& from);
// The regions have one shape. They may be in one tensor if they do not overlap.
void copy_region(Value& to, const Region& target, const Value& from, const Region& source);
// Assigns the first element of `element` to all of `target`, or to all of `to`.
void fill_region(Value& to, const Region& target, const Value& element);
void fill_all(Value& to, const Value& element);

// A tensor of `shape` that holds `x` at the coordinates `begin`, and `element` around it.
Value embed(const Value& x, const Dims& begin, const Shape& shape, const Value& element);

// Copies `rows` runs of `width` adjacent elements. Strides are in elements.
void copy_runs(DType dtype, void* to, int64_t to_stride, const void* from, int64_t from_stride,
               int64_t rows, int64_t width);

}  // namespace brook::compute
