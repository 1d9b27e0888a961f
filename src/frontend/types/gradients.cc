// Gradients for trees.

#include "brook/gradients.h"

#include "core/dtypes.h"

namespace brook {
namespace {

bool is_differentiable(const Tensor& x) { return is_floating(x.dtype()) || is_complex(x.dtype()); }

}  // namespace

Tensors detail::differentiable_tensors(const Tree& source) {
  Tensors tensors = source.flatten();
  std::erase_if(tensors, [](const Tensor& x) { return !is_differentiable(x); });
  return tensors;
}

Tree detail::with_gradients(const Tree& source, const std::vector<Gradient>& gradients) {
  size_t next = 0;
  return source.map_tensors(
      [&](const Tensor& x) { return is_differentiable(x) ? gradients.at(next++).dense() : x; });
}

}  // namespace brook
