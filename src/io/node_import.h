#pragma once

// Reads a list of NodeDefs, those of a GraphDef or of a function's body, into a graph.

#include <string>
#include <string_view>
#include <vector>

#include "io/attr_proto.h"
#include "io/proto/brook_outline.pb.h"

namespace brook::io {

// One argument of a function. A list has any number of nodes.
struct ParameterNodes {
  std::string_view name;
  std::vector<Node*> nodes;
};

// A node that is in the graph already, and the name by which inputs refer to it.
struct OutsideNode {
  std::string name;
  Node* node;
};

struct NodeImport {
  const Repeated<proto::NodeDef>& nodes;
  AttrScope scope;
  int producer_version = 0;
  std::string prefix = {};  // Put before each name as it is.
  std::span<const OutsideNode> outside = {};

  // In a function, inputs are written "node:output_name:index", not "node:index".
  bool is_function = false;
  std::vector<ParameterNodes> parameters = {};
  std::vector<std::string_view> results = {};  // Written as inputs are.
};

struct ImportedNodes {
  std::vector<Node*> nodes;                  // In the order of the NodeDefs.
  std::vector<std::vector<Output>> results;  // A result may name a whole list.
};

// A few bytes of a file can stand for a list of any length. Throws unless a node or a function may
// have `count` tensors, and there is room to keep track of them.
void expect_tensors(int64_t count);
void expect_tensors(std::span<const ArgDef> args, const Attrs& attrs);

// Checks all the nodes before it adds any. Takes linear time, and no recursion.
ImportedNodes import_nodes(Graph& graph, const NodeImport& request);

// As import_graph_def. Takes the functions out of `graph_def`, and large constants hold on to it.
std::vector<Node*> import_graph_message(Graph& graph,
                                        const std::shared_ptr<proto::GraphOutline>& graph_def,
                                        const ImportOptions& options = {},
                                        std::span<const OutsideNode> outside = {});

}  // namespace brook::io
