#pragma once

// The steps of batching, for whole structures. See BatchRule.

#include "brook/tree.h"

namespace brook::types {

// kUnknown if no part of `batch` knows it. Throws if two disagree.
int64_t known_rows(const TypeSpec& batch);
Tensors to_pieces(const Tree& row);
Tree from_pieces(const TypeSpec& batch, const Tensors& joined);

}  // namespace brook::types
