#pragma once

#include <cstdint>
#include <memory>

#include "brook/tensor.h"
#include "core/value.h"
#include "graph/graph.h"

namespace brook {

struct Tensor::Impl {
  Value value;                   // Of a concrete tensor.
  std::shared_ptr<Graph> graph;  // These two, of a symbolic one.
  Output output;
  // Shared by the copies of one Tensor and never used again. Two symbolic tensors made from one
  // Output have different ids: compare their `output`.
  uint64_t id = 0;
};

// A symbolic tensor that keeps the output's graph alive.
Tensor to_tensor(Output output);
// Throws kFailedPrecondition if `tensor` is concrete.
Output output_of(const Tensor& tensor);
// Also says what a concrete variable handle holds.
TensorType type_of(const Tensor& tensor);

}  // namespace brook
