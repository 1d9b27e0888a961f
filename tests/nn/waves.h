#pragma once

// Inputs that are easy to make in any language, and one number that stands for a result. The
// numbers that the tests expect came from Keras 2 (tf_keras 2.19) on the same inputs.

#include <cmath>

#include "support/testing.h"

namespace brook::testing {

// `sin(0.7 * i + phase)` for element i.
inline Tensor wave(const Shape& shape, int phase = 0) {
  const Tensor index = cast(range(shape.num_elements()), DType::kFloat64);
  return cast(reshape(sin(index * 0.7 + phase), shape), DType::kFloat32);
}

// All elements in a row, times a wave of phase 9, added up.
inline float digest(const std::vector<Tensor>& tensors) {
  std::vector<Tensor> flat;
  for (const Tensor& tensor : tensors) flat.push_back(reshape(tensor, {-1}));
  const Tensor all = concat(flat, 0);
  return reduce_sum(all * wave(all.shape(), 9)).item<float>();
}

}  // namespace brook::testing
