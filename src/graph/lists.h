#pragma once

#include "brook/tensor.h"

namespace brook {

// A shape as the TensorList ops take it: -1 for an unknown size, and a scalar -1 for an unknown
// rank.
inline Tensor element_shape_tensor(const PartialShape& shape) {
  return shape.has_rank() ? Operand(shape.dims()).tensor(DType::kInt32) : tensor(kUnknown);
}

}  // namespace brook
