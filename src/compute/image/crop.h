#pragma once

// Boxes cut from images and sampled on a grid. Trusts its caller.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// Images and gradients are float32.
struct Crops {
  Shape images;  // [batch, height, width, channels]
  Shape crops;   // [boxes, height, width, channels]
  Value boxes;   // Rows (y1, x1, y2, x2), where 0 and 1 are the centers of the outermost pixels.
  Value owners;  // The int32 image of each box.
  bool nearest;  // Otherwise bilinear.

  // Samples that miss the image are `outside`.
  Value sample(const Value& image, float outside) const;
  // The sums are in `dtype`, float32 or float64.
  Value image_gradient(const Value& dy, DType dtype) const;
  Value box_gradient(const Value& dy, const Value& image) const;
};

}  // namespace brook::compute
