#pragma once

#include <vector>

#include "graph/graph.h"

namespace brook {

// What shape inference has found out about one node.
struct Node::Inferred {
  std::vector<TensorType> types;
  bool is_current = false;
  std::vector<TensorType> refinements;  // Outside knowledge, which outlasts changes to the graph.
  std::vector<Value> values;            // Of a small computation on constants.
  bool were_values_sought = false;
};

}  // namespace brook
