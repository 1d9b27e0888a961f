#pragma once

#include <span>

#include "brook/trace.h"
#include "graph/tensor_type.h"

namespace brook {

// Checks what a loop's body gives for its variables, which have `types`. A shape that cannot be
// checked yet is checked when the graph runs.
Tensors checked_next_values(Tensors next, std::span<const TensorType> types);

}  // namespace brook
