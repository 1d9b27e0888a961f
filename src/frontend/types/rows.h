#pragma once

// What ragged and sparse tensors share: partitions of values into rows.

#include <string_view>

#include "brook/tensor.h"

namespace brook::types {

// Throws unless `x` is an integer tensor that may have `rank`.
Tensor as_int64(const Operand& x, int rank, std::string_view name);
// What fills the gaps by default: zero, false or "".
Tensor blank(DType dtype);
// The size of the first axis, as an int64 scalar.
Tensor first_size(const Tensor& x);

// All are int64 vectors.
Tensor splits_from_lengths(const Tensor& lengths);
Tensor lengths_from_splits(const Tensor& splits);
Tensor rowids_from_splits(const Tensor& splits);

}  // namespace brook::types
