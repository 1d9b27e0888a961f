#pragma once

// Pooling of any real dtype. Results have the window's input or output shape; operands need only
// have as many elements. Every window must hold some of the input, unless that is empty.

#include "compute/nn/window.h"

namespace brook::compute {

// NaN is the largest number, and of equal numbers the first counts.
Value max_pool(const Window& window, const Value& x);
Value max_pool_gradient(const Window& window, const Value& x, const Value& dy);
// The flat index in `x`, which must not be empty, of each maximum, as int64.
Value max_pool_indices(const Window& window, const Value& x);

// Padding is left out of the mean. Floats only.
Value average_pool(const Window& window, const Value& x);
Value average_pool_gradient(const Window& window, const Value& dy);

// The elements of `x` at flat int64 indices, in the shape of those.
Value take_elements(const Value& x, const Value& indices);
// Zeros of `shape`, plus `updates` at flat int64 indices.
Value sum_at_elements(const Shape& shape, const Value& indices, const Value& updates);

}  // namespace brook::compute
