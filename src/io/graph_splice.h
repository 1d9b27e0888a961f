#pragma once

// Importing a GraphDef so that it joins the nodes that a graph already has.

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace brook::io {

// A tensor as the GraphDef names it: a node and an index, which is kControl for a control edge.
using TensorName = std::pair<std::string, int>;
inline constexpr int kControl = -1;

struct SpliceOptions {
  std::string prefix;
  // Without these, a name or a prefix that is taken is an error. With them it gets a suffix.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  std::string default_device;
  // What the new nodes use instead of these. Only the node counts of one for kControl.
  std::map<TensorName, Output> replacements;
  // Every new node runs after these.
  std::vector<Node*> control_inputs;
  // Each gives one of `Spliced::outputs` or `Spliced::nodes`.
  std::vector<TensorName> wanted_outputs;
  std::vector<std::string> wanted_nodes;
};

struct Spliced {
  std::vector<Output> outputs;
  std::vector<Node*> nodes;
  // The replacements for tensors that the GraphDef neither has nor uses.
  std::vector<TensorName> unknown_replacements;
};

// As import_graph_def, with the nodes in `options` belonging to `graph`.
Spliced splice_graph_def(Graph& graph, std::string_view bytes, const SpliceOptions& options);

}  // namespace brook::io
