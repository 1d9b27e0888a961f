#pragma once

// The steps of batching, for whole structures. See BatchRule.

#include "brook/tree.h"

namespace brook::types {

// A base for an ExtensionType whose static shapes gain and lose the batch's axis with its tensors,
// as those of TensorFlow's Python classes do.
class BatchesItsShapes {
 public:
  virtual ~BatchesItsShapes() = default;
};

// kUnknown if no part of `batch` knows it. Throws if two disagree.
int64_t known_rows(const TypeSpec& batch);
Tensors to_pieces(const Tree& row);
Tree from_pieces(const TypeSpec& batch, const Tensors& joined);

}  // namespace brook::types
