#pragma once

#include "core/errors.h"
#include "core/value.h"
#include "ops/array/dims.h"

namespace brook::ops {

// The width of a border at each end of each axis.
struct Paddings {
  // From a matrix with a row (before, after) for each of `axes` axes. Throws kInvalidArgument.
  Paddings(const Value& matrix, int axes) {
    if (matrix.shape() != Shape{axes, 2}) {
      throw invalid_argument(
          "paddings and crops must have shape [{},2], a row for each axis, got {}", axes,
          matrix.shape());
    }
    for (int64_t axis = 0; axis < axes; ++axis) {
      before.push_back(matrix.int_at(2 * axis));
      after.push_back(matrix.int_at(2 * axis + 1));
      if (before.back() < 0 || after.back() < 0) {
        throw invalid_argument("paddings and crops must not be negative, got {} and {} for axis {}",
                               before.back(), after.back(), axis);
      }
    }
  }

  // The sizes in `shape` may be unknown.
  Shape added_to(Shape shape) const {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] = add_dims(shape[axis], checked_add(before[axis], after[axis]));
    }
    return shape;
  }

  Shape removed_from(Shape shape) const {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == kUnknown) continue;
      const int64_t border = checked_add(before[axis], after[axis]);
      if (border > shape[axis]) {
        throw invalid_argument("cannot remove {} and {} from the ends of an axis of size {}",
                               before[axis], after[axis], shape[axis]);
      }
      shape[axis] -= border;
    }
    return shape;
  }

  Dims before;
  Dims after;
};

}  // namespace brook::ops
