#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "graph/function.h"
#include "io/proto/brook_graph.pb.h"

namespace brook::io {

using FunctionNames = std::unordered_map<const GraphFunction*, std::string>;

// As export_graph_def, with `more` functions in the library. Returns the name that each got.
FunctionNames export_graph_message(const Graph& graph, std::span<const FunctionPtr> more,
                                   proto::GraphDef& out);

}  // namespace brook::io
