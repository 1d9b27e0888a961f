#pragma once

// Checks that are made at once if their outcome is known, and otherwise when the graph runs. Each
// returns the tensor to go on with, so that a run which needs that makes the check too.

#include <string>

#include "brook/tensor.h"

namespace brook {

// `x`, with at least that much known of its shape.
Tensor with_shape(const Tensor& x, const PartialShape& shape);
// `x`, if all of `condition` holds. Otherwise throws kInvalidArgument with `message`.
Tensor checked(const Tensor& x, const Tensor& condition, const std::string& message);

}  // namespace brook
