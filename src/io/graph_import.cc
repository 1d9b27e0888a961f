#include <algorithm>

#include "io/files.h"
#include "io/function_import.h"
#include "io/graph_def.h"
#include "io/node_import.h"

namespace brook::io {

std::vector<Node*> import_graph_message(Graph& graph,
                                        const std::shared_ptr<proto::GraphOutline>& graph_def,
                                        const ImportOptions& options,
                                        std::span<const OutsideNode> outside) {
  const std::lock_guard lock(graph.mutex());
  const int producer = graph_def->versions().producer();
  const auto library = std::make_shared<FunctionLibrary>(graph.functions(), producer);
  for (std::string& function : *graph_def->mutable_library()->mutable_function()) {
    library->define(std::move(function));
  }
  const Attrs no_bindings;
  const NodeImport request{
      .nodes = graph_def->node(),
      .scope = {*library, no_bindings, graph_def},
      .producer_version = producer,
      .prefix = join_path(options.prefix, ""),
      .outside = outside,
  };
  ImportedNodes imported = import_nodes(graph, request);
  for (const std::string& name : library->names()) graph.add_function(library->function(name, {}));
  graph.set_producer_version(std::min(graph.producer_version(), producer));
  return std::move(imported.nodes);
}

std::vector<Node*> import_graph_def(Graph& graph, std::string_view bytes, Encoding encoding,
                                    const ImportOptions& options) {
  const auto graph_def = new_message<proto::GraphOutline>();
  parse_outline(bytes, encoding, "GraphDef", proto::GraphDef::default_instance(), *graph_def);
  return import_graph_message(graph, graph_def, options);
}

std::vector<Node*> import_graph_file(Graph& graph, const std::string& path,
                                     const ImportOptions& options) {
  const auto graph_def = new_message<proto::GraphOutline>();
  read_outline(path, "a GraphDef", proto::GraphDef::default_instance(), *graph_def);
  if (graph_def->node().empty()) throw damaged_file(path, "a GraphDef", "it holds no nodes");
  try {
    return import_graph_message(graph, graph_def, options);
  } catch (Error& error) {
    error.add_context("in file '" + path + "'");
    throw;
  }
}

}  // namespace brook::io
