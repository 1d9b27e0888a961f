#pragma once

#include "brook/model.h"
#include "graph/graph.h"

namespace brook {

// The likely inputs and outputs of a graph that names none, each under its node's name. The outputs
// are the nodes that nothing reads, other than those for training, saving and logging; the inputs
// are the placeholders that they need.
Signature guess_signature(const Graph& graph);

}  // namespace brook
