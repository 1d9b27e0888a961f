#pragma once

#include "graph/graph.h"
#include "native/binding.h"

namespace brook::python {

// `_core.Node`, which a `tf.Operation` holds.
struct NodeHandle {
  explicit NodeHandle(Node& held) : graph(held.graph().shared_from_this()), node(&held) {}

  std::shared_ptr<Graph> graph;
  Node* node;
};

// The `tf.Operation` of the node that the current trace added last; None when ops run eagerly.
nb::object last_operation();

}  // namespace brook::python
