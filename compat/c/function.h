#pragma once

#include "handles.h"

namespace brook::c_api {

// The part of a graph that becomes a function.
struct Excerpt {
  std::vector<Output> inputs;
  std::vector<Output> outputs;
  std::vector<Node*> nodes;
  std::vector<std::string> output_names = {};
  std::vector<Node*> control_outputs = {};
};

// All nodes of `graph` but those of `inputs`.
std::vector<Node*> nodes_besides(const Graph& graph, std::span<const Output> inputs);

// Throws kInvalidArgument if the excerpt needs a node that is not in it.
FunctionPtr to_function(std::string name, const Excerpt& excerpt);

}  // namespace brook::c_api
