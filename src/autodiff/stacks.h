#pragma once

#include <span>

#include "autodiff/walk.h"

namespace brook::autodiff {

// No edge leads from a push to its pop, so the walk would miss what passes through a stack, as the
// forward values of TensorFlow 1's own loop gradients do. Throws kUnimplemented if a source leads
// to a push, and a pop to a target.
void refuse_paths_through_stacks(const Graph& graph, std::span<const Output> targets,
                                 std::span<const TensorKey> sources);

}  // namespace brook::autodiff
