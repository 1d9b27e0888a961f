#pragma once

// Checks that the ops on batches of images share.

#include "ops/op.h"

namespace brook::ops {

inline void require_images(const Shape& shape, std::string_view name) {
  if (shape.rank() != 4 || shape[1] == 0 || shape[2] == 0) {
    throw invalid_argument("{} must be [batch, height, width, channels] with some pixels, got {}",
                           name, shape);
  }
}

inline Shape height_and_width(const Value& size, std::string_view name) {
  if (size.shape() != Shape{2}) {
    throw invalid_argument("{} must be [height, width], got shape {}", name, size.shape());
  }
  Shape sizes = size.to_dims();
  if (sizes[0] <= 0 || sizes[1] <= 0) {
    throw invalid_argument("{} must be positive, got {}", name, sizes);
  }
  return sizes;
}

// Output 0 is `count` images with the channels of input 0, and the size that `size_input` gives.
inline void set_sized_images(ShapeContext& c, int64_t count, int size_input) {
  const PartialShape size = c.input_as_shape(size_input).with_rank(2);
  c.set_output(0, {count, size.dim(0), size.dim(1), c.input(0).with_rank(4).dim(3)});
}

}  // namespace brook::ops
