#include "brook/v1.h"

#include <algorithm>
#include <mutex>

#include "brook/array.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "frontend/v1_session.h"
#include "graph/apply.h"
#include "graph/graph_trace.h"
#include "io/graph_def.h"

namespace brook::v1 {
namespace {

Trace& require_trace(std::string_view function) {
  if (Trace* trace = Trace::current()) return *trace;
  throw failed_precondition("v1::{} needs a graph; call it within `graph.as_default()`", function);
}

Output output_in(const Graph& graph, const Tensor& tensor) {
  if (tensor.impl().graph != graph.impl()->graph) {
    throw invalid_argument("only tensors of the session's graph can be fed or fetched, not {}",
                           tensor.is_symbolic() ? tensor.to_string() : "a concrete one");
  }
  return output_of(tensor);
}

// The graphs that are alive, so that a tensor can be traced back to its own.
struct LiveGraphs {
  std::mutex mutex;
  std::vector<std::weak_ptr<GraphUnderConstruction>> graphs;
};

LiveGraphs& live_graphs() {
  static LiveGraphs live;
  return live;
}

}  // namespace

Graph::Scope::Scope(const Graph& graph) : trace_(std::make_unique<GraphTrace>(graph.impl_)) {}
Graph::Scope::~Scope() = default;

Graph::Graph() : impl_(std::make_shared<GraphUnderConstruction>()) {
  LiveGraphs& live = live_graphs();
  const std::scoped_lock lock(live.mutex);
  std::erase_if(live.graphs, [](const auto& graph) { return graph.expired(); });
  live.graphs.push_back(impl_);
}

std::optional<Graph> Graph::of(const Tensors& values) {
  if (values.empty()) return std::nullopt;
  const auto graphs = [] {
    const std::scoped_lock lock(live_graphs().mutex);
    return live_graphs().graphs;
  }();
  std::optional<Graph> owner;
  for (const auto& weak : graphs) {
    const std::shared_ptr<GraphUnderConstruction> graph = weak.lock();
    const auto is_its = [&](const Tensor& value) { return value.impl().graph == graph->graph; };
    if (graph == nullptr || std::ranges::none_of(values, is_its)) continue;
    if (owner) throw invalid_argument("the values must all be from the same graph");
    owner = Graph(graph);
  }
  return owner;
}

void Graph::import_graph_def(std::string_view bytes, const std::string& prefix) const {
  const std::scoped_lock lock(impl_->graph->mutex());
  io::import_graph_def(*impl_->graph, bytes, io::Encoding::kBinary, {.prefix = prefix});
}

std::string Graph::to_graph_def() const {
  const std::scoped_lock lock(impl_->graph->mutex());
  return io::export_graph_def(*impl_->graph);
}

Tensor Graph::tensor(std::string_view name) const {
  const std::scoped_lock lock(impl_->graph->mutex());
  return to_tensor(impl_->graph->output(name));
}

std::vector<Variable> Graph::variables() const {
  const std::scoped_lock lock(impl_->graph->mutex());
  return impl_->variables;
}

Tensor placeholder(DType dtype, const PartialShape& shape, const std::string& name) {
  NodeSpec spec = {
      .name = name, .op = "Placeholder", .attrs = {{"dtype", dtype}, {"shape", shape}}};
  return to_tensor(require_trace("placeholder").add(std::move(spec)).output(0));
}

Tensor named(const Operand& x, const std::string& name) {
  return add_identity(require_trace("named"), x, name);
}

std::string name_of(const Tensor& tensor) { return output_of(tensor).to_string(); }

Tensor group(const std::function<void()>& action) {
  Trace& outer = require_trace("group");
  if (dynamic_cast<GraphTrace*>(&outer) != nullptr) {
    const NameScope scope("group");
    SequenceTrace sequence;
    action();
    return sequence.finish();
  }
  if (dynamic_cast<SequenceTrace*>(&outer) != nullptr) {
    action();
    return identity(brook::tensor(true));
  }
  const auto act = [&](const Tensors&) {
    action();
    return Tensors{brook::tensor(true)};
  };
  return trace(act, {}, "group")({})[0];
}

Session::Session(Graph graph)
    : graph_(std::move(graph)), impl_(std::make_shared<Impl>(graph_.impl()->graph)) {}

// One run for each, since a first value may be read from an earlier variable.
void Session::initialize_variables() const {
  const std::vector<Node*> initializers = [&] {
    const std::scoped_lock lock(graph_.impl()->graph->mutex());
    return graph_.impl()->initializers;
  }();
  for (Node* const& initializer : initializers) impl_->run({.targets = {&initializer, 1}}, {});
}

Tensors Session::run(const Tensors& fetches, const Feeds& feeds) const {
  std::vector<Output> fed;
  std::vector<Value> values;
  for (const auto& [place, value] : feeds) {
    fed.push_back(output_in(graph_, place));
    values.push_back(value_of(value));
    if (!place.static_shape().is_compatible_with(value.shape())) {
      throw invalid_argument("cannot feed a value of shape {} for {}", value.shape(), place);
    }
  }
  std::vector<Output> fetched;
  for (const Tensor& fetch : fetches) fetched.push_back(output_in(graph_, fetch));
  Tensors results;
  for (Value& value : impl_->run({fed, fetched}, values)) {
    results.push_back(to_tensor(std::move(value)));
  }
  return results;
}

}  // namespace brook::v1
