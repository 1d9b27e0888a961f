#include "graph/gradient.h"

#include "graph/apply.h"

namespace brook {

Gradient::Gradient() = default;
Gradient::Gradient(Tensor dense) : parts_{.values = std::move(dense)} {}
Gradient::Gradient(IndexedSlices slices) : parts_(std::move(slices)) {}
Gradient::Gradient(const Gradient&) = default;
Gradient& Gradient::operator=(const Gradient&) = default;
Gradient::~Gradient() = default;

Tensor Gradient::dense() const {
  if (!is_sparse()) return parts_.values;
  return op("UnsortedSegmentSum", {parts_.values, parts_.indices, parts_.dense_shape[0]});
}

}  // namespace brook
