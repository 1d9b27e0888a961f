#pragma once

// Static types at the places where paths through a graph meet.

#include "graph/shape_context.h"

namespace brook::ops {

// What is known of a value that has one type or the other.
TensorType either(const TensorType& a, const TensorType& b);

// Sets the shape of output `i`, and what it holds.
void set_output_type(ShapeContext& c, int i, const TensorType& type);

}  // namespace brook::ops
