#pragma once

// The steps of batching, for whole structures. See BatchRule.

#include "brook/tree.h"

namespace brook::types {

// kUnknown if no part of `batch` knows it. Throws if two disagree.
int64_t known_rows(const TypeSpec& batch);
Tensors to_pieces(const Tree& row);
Tree from_pieces(const TypeSpec& batch, const Tensors& joined);

// `x`, with at least that much known of its shape, which is checked when the graph runs.
Tensor with_shape(const Tensor& x, const PartialShape& shape);

}  // namespace brook::types
