#pragma once

// Static shapes. They are worked out on demand and remembered, so loading a graph pays nothing for
// them and running one never depends on them. Each call locks the node's graph.

#include <optional>

#include "core/value.h"
#include "graph/graph.h"

namespace brook {

// What the shape rules say of `output`. Where a rule throws, the shapes stay unknown. A Merge with
// a back edge has an unknown shape, since a loop variable may change its shape.
TensorType static_type(Output output);

// Runs the shape rule of `node`, and throws what it throws.
void check_shapes(Node& node);

// Adds outside knowledge about `output`. Throws kInvalidArgument if it contradicts what is known.
void refine_type(Output output, const TensorType& type);

// The value of `output`, if it is a constant, or is small and follows from constants and static
// shapes.
std::optional<Value> constant_value(Output output);

// An integer vector read as a shape, with kUnknown for each entry that is not known.
PartialShape constant_as_shape(Output output);

}  // namespace brook
