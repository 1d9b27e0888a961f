#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace brook::cli {

// What `roots` depend on, in Graphviz's language. Name scopes are nested boxes, and calls are
// replaced by their functions. All that has more than `depth` parts to its name is folded into one
// node for each scope at that depth.
std::string to_dot(std::span<Node* const> roots, int depth);

}  // namespace brook::cli
