// Graphs that are built for sessions, and those sessions.

#include <unordered_map>

#include "brook/summary.h"
#include "brook/v1.h"
#include "brook/variable_scope.h"
#include "frontend/v1_session.h"
#include "graph/apply.h"
#include "graph/function_trace.h"
#include "graph/graph_trace.h"
#include "graph/tensor_impl.h"
#include "io/graph_def.h"
#include "native/areas.h"
#include "native/graph.h"

namespace brook::python {
namespace {

using TensorPairs = std::vector<std::pair<std::string, Tensor>>;

Graph& nodes_of(const v1::Graph& graph) { return *graph.impl()->graph; }

// A view of any nodes, such as those of a function.
v1::Graph around(std::shared_ptr<Graph> nodes) {
  const v1::Graph graph;
  graph.impl()->graph = std::move(nodes);
  return graph;
}

std::optional<v1::Graph> current_graph(bool outside_functions) {
  const Trace* trace = outside_functions ? initializing_trace() : Trace::current();
  return trace == nullptr ? std::nullopt : std::optional(around(trace->graph()));
}

std::vector<NodeHandle> all_nodes(const v1::Graph& graph) {
  const std::scoped_lock lock(nodes_of(graph).mutex());
  std::vector<NodeHandle> handles;
  for (Node* node : nodes_of(graph).nodes()) handles.emplace_back(*node);
  return handles;
}

std::optional<NodeHandle> find_node(const v1::Graph& graph, std::string_view name) {
  const std::scoped_lock lock(nodes_of(graph).mutex());
  Node* node = nodes_of(graph).find(name);
  return node == nullptr ? std::nullopt : std::optional(NodeHandle(*node));
}

// The new nodes read each tensor of `input_map` in place of the one of that name.
void import_nodes(const v1::Graph& target, const nb::bytes& bytes, const std::string& prefix,
                  const TensorPairs& input_map) {
  Graph& graph = nodes_of(target);
  const std::scoped_lock lock(graph.mutex());
  const std::vector<Node*> added =
      io::import_graph_def(graph, {bytes.c_str(), bytes.size()}, io::Encoding::kBinary, {prefix});
  std::unordered_map<Output, Output, OutputHash> replacements;
  for (const auto& [name, tensor] : input_map) {
    replacements[graph.output(prefix.empty() ? name : prefix + '/' + name)] = output_of(tensor);
  }
  for (Node* node : added) {
    for (int i = 0; i < node->num_inputs(); ++i) {
      const auto found = replacements.find(node->input(i));
      if (found != replacements.end()) graph.set_input(*node, i, found->second);
    }
  }
}

nb::bytes export_nodes(const v1::Graph& graph, bool as_text) {
  const std::scoped_lock lock(nodes_of(graph).mutex());
  const std::string bytes =
      io::export_graph_def(nodes_of(graph), as_text ? io::Encoding::kText : io::Encoding::kBinary);
  return nb::bytes(bytes.data(), bytes.size());
}

Tensors regularization_losses(const v1::Graph& graph) {
  const std::shared_ptr<VariableStore> store = graph.impl()->store;
  return store == nullptr ? Tensors() : store->regularization_losses();
}

// The caller has checked that all of it belongs to the session's graph.
Tensors run(const v1::Session& session, const Tensors& fetches,
            const std::vector<NodeHandle>& targets, const Tensors& places, const Tensors& values,
            int64_t timeout_ms) {
  std::vector<Output> fetched;
  std::vector<Node*> nodes;
  std::vector<Output> fed;
  std::vector<Value> given;
  for (const Tensor& fetch : fetches) fetched.push_back(output_of(fetch));
  for (const NodeHandle& target : targets) nodes.push_back(target.node);
  for (const Tensor& place : places) fed.push_back(output_of(place));
  for (const Tensor& value : values) given.push_back(value_of(value));
  const Unlocked unlocked;
  Tensors results;
  for (Value& value :
       session.impl().run({fed, fetched, nodes}, given, {std::chrono::milliseconds(timeout_ms)})) {
    results.push_back(to_tensor(std::move(value)));
  }
  return results;
}

}  // namespace

void bind_sessions(nb::module_& m) {
  nb::class_<v1::Graph>(m, "Graph")
      .def(nb::init<>())
      .def_prop_ro("id", [](const v1::Graph& g) { return std::bit_cast<uintptr_t>(&nodes_of(g)); })
      .def("enter", [](const v1::Graph& graph) { return Scope::of<v1::Graph::Scope>(graph); })
      .def("nodes", all_nodes)
      .def("find", find_node)
      .def("variables", &v1::Graph::variables)
      .def("regularization_losses", regularization_losses)
      .def("import_nodes", import_nodes)
      .def("export", export_nodes);
  m.def("graph_around", [](const NodeHandle& node) { return around(node.graph); });
  m.def("current_graph", current_graph);

  nb::class_<v1::Session>(m, "Session")
      .def(nb::init<v1::Graph>())
      .def("run", run)
      .def("close", [](const v1::Session& s) { s.impl().close(); }, nb::call_guard<Unlocked>());

  nb::class_<SummaryWriter>(m, "SummaryWriter")
      .def(nb::init<std::string>())
      .def("scalar", [](const SummaryWriter& writer, const std::string& tag, const Tensor& value,
                        int64_t step) { writer.scalar(tag, value, step); })
      .def("graph", nb::overload_cast<const v1::Graph&>(&SummaryWriter::graph, nb::const_));
}

}  // namespace brook::python
