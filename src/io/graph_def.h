#pragma once

// Graphs to and from TensorFlow's GraphDef format.

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace brook::io {

enum class Encoding { kBinary, kText };

struct ImportOptions {
  std::string prefix = {};  // If set, each node is named "prefix/name".
};

// Adds the nodes and functions of a serialized GraphDef to `graph`, and returns the new nodes.
//
// A node whose op or dtype the library lacks is added with a fault, and a function is checked when
// its body is first needed. Anything else that is wrong throws kInvalidArgument and leaves `graph`
// as it was.
std::vector<Node*> import_graph_def(Graph& graph, std::string_view bytes,
                                    Encoding encoding = Encoding::kBinary,
                                    const ImportOptions& options = {});

// The same from a file in either encoding. Throws kDataLoss if it holds no graph.
std::vector<Node*> import_graph_file(Graph& graph, const std::string& path,
                                     const ImportOptions& options = {});

// All nodes of `graph`, with the functions that they call and those that it knows by name.
std::string export_graph_def(const Graph& graph, Encoding encoding = Encoding::kBinary);

}  // namespace brook::io
