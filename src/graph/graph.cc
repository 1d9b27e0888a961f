#include "graph/graph.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>

#include "core/errors.h"
#include "core/print.h"
#include "graph/function.h"
#include "graph/inferred.h"
#include "graph/names.h"

namespace brook {
namespace {

// The GraphDef version of TensorFlow 2.19, whose op semantics the library follows.
constexpr int kProducerVersion = 2129;

void check_source(const Graph& graph, const Output& source) {
  if (&source.node->graph() != &graph) {
    throw invalid_argument("input '{}' belongs to another graph", printable(source.to_string()));
  }
  if (source.index < 0 ||
      (source.node->fault() == nullptr && source.index >= source.node->num_outputs())) {
    throw out_of_range("there is no tensor '{}': that node ({}) has {} outputs",
                       printable(source.to_string()), source.node->op(),
                       source.node->num_outputs());
  }
}

ArgTypes types_of(const Graph& graph, std::span<const Output> inputs) {
  ArgTypes types;
  for (const Output& input : inputs) {
    if (input.node != nullptr) check_source(graph, input);
    types.push_back(input.node == nullptr ? ArgType() : ArgType{input.dtype(), input.is_ref()});
  }
  return types;
}

// Completes `attrs`, checks the inputs, and returns the types of the outputs.
ArgTypes match_signature(const Graph& graph, const OpDef& def, std::span<const Output> inputs,
                         Attrs& attrs) {
  const ArgTypes types = types_of(graph, inputs);
  SmallVector<DType, 8> dtypes;
  for (const ArgType& type : types) dtypes.push_back(type.dtype);
  infer_attrs(def, dtypes, attrs);
  complete_attrs(def, attrs);
  check_inputs(def, attrs, types);
  return arg_types(def.outputs, attrs);
}

}  // namespace

DType Output::dtype() const {
  return node->fault_ ? DType::kInvalid : node->output_types_[index].dtype;
}
bool Output::is_ref() const { return !node->fault_ && node->output_types_[index].is_ref; }
std::string Output::to_string() const { return format("{}:{}", node->name(), index); }

Node::Node(Graph& graph, int id, NodeSpec spec) : graph_(&graph), id_(id), spec_(std::move(spec)) {}
Node::~Node() = default;

const OpDef& Node::def() const {
  if (fault_) throw Error(*fault_);
  return *def_;
}

void Node::add_to(Error& error) const { error.add_node(name(), op(), spec_.location); }

struct Graph::Storage {
  std::vector<std::unique_ptr<Node>> owned;
  std::vector<Node*> nodes;
  std::unordered_map<std::string_view, Node*> by_name;
  NameTable names;
  size_t nodes_in_names =
      0;  // The table is filled on demand: a graph that is only run never needs it.
  std::map<std::string, FunctionPtr, std::less<>> functions;
};

Graph::Graph() : storage_(std::make_unique<Storage>()), producer_version_(kProducerVersion) {}
Graph::~Graph() = default;

void Graph::rename(Node& node, std::string name) {
  if (find(name) != nullptr) throw invalid_argument("another node is called '{}'", printable(name));
  names().mark_as_used(name);
  storage_->by_name.erase(node.name());
  node.spec_.name = std::move(name);
  storage_->by_name.emplace(node.name(), &node);
}

Node& Graph::insert(std::unique_ptr<Node> node) {
  if (node->name().empty()) throw invalid_argument("a node must have a name");
  if (find(node->name()) != nullptr) throw invalid_argument("another node has the same name");
  for (Node* source : node->control_inputs()) {
    if (&source->graph() != this) {
      throw invalid_argument("control input '{}' belongs to another graph",
                             printable(source->name()));
    }
  }
  Node& added = *storage_->owned.emplace_back(std::move(node));
  storage_->nodes.push_back(&added);
  storage_->by_name.emplace(added.name(), &added);
  return added;
}

Node& Graph::add(NodeSpec spec) {
  const std::string name = spec.name;
  const std::string op = spec.op;
  const std::source_location location = spec.location;
  try {
    const OpDef& def = op_registry().at(op);
    ArgTypes outputs = match_signature(*this, def, spec.inputs, spec.attrs);
    std::unique_ptr<Node> node(new Node(*this, static_cast<int>(nodes().size()), std::move(spec)));
    node->def_ = &def;
    node->output_types_ = std::move(outputs);
    return insert(std::move(node));
  } catch (Error& error) {
    error.add_node(name, op, location);
    throw;
  }
}

Node& Graph::add_faulty(NodeSpec spec, Error fault) {
  std::unique_ptr<Node> node(new Node(*this, static_cast<int>(nodes().size()), std::move(spec)));
  if (fault.node().empty()) node->add_to(fault);
  node->fault_ = std::make_unique<Error>(std::move(fault));
  return insert(std::move(node));
}

void Graph::set_input(Node& node, int index, Output source) {
  try {
    if (index < 0 || index >= node.num_inputs()) throw out_of_range("there is no input {}", index);
    std::vector<Output> inputs = node.inputs();
    inputs[index] = source;
    const ArgTypes types = types_of(*this, inputs);
    if (node.fault() == nullptr) check_inputs(node.def(), node.attrs(), types);
  } catch (Error& error) {
    node.add_to(error);
    throw;
  }
  node.spec_.inputs[index] = source;
  ++version_;
}

void Graph::add_control_input(Node& node, Node& source) {
  if (&source.graph() != this) {
    throw invalid_argument("control input '{}' belongs to another graph", printable(source.name()));
  }
  node.spec_.control_inputs.push_back(&source);
  ++version_;
}

void Graph::rewrite(Node& node, std::vector<Output> inputs, Attrs attrs) {
  try {
    ArgTypes outputs = match_signature(*this, node.def(), inputs, attrs);
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (i >= outputs.size() || outputs[i].dtype != node.output_types_[i].dtype) {
        throw invalid_argument("a rewrite must not drop output {} or change its dtype", i);
      }
    }
    node.output_types_ = std::move(outputs);
  } catch (Error& error) {
    node.add_to(error);
    throw;
  }
  node.spec_.inputs = std::move(inputs);
  node.spec_.attrs = std::move(attrs);
  if (node.inferred_) node.inferred_->is_current = false;
  ++version_;
}

std::span<Node* const> Graph::nodes() const { return storage_->nodes; }

Node* Graph::find(std::string_view name) const {
  const auto found = storage_->by_name.find(name);
  return found == storage_->by_name.end() ? nullptr : found->second;
}

Output Graph::output(std::string_view name) const {
  Output output;
  std::string_view node_name = name;
  if (const size_t colon = name.rfind(':'); colon != std::string_view::npos) {
    const auto [end, failure] = std::from_chars(name.begin() + colon + 1, name.end(), output.index);
    if (failure == std::errc() && end == name.end()) node_name = name.substr(0, colon);
  }
  output.node = find(node_name);
  if (output.node == nullptr)
    throw not_found("the graph has no node named '{}'", printable(node_name));
  check_source(*this, output);
  return output;
}

NameTable& Graph::names() {
  for (size_t& i = storage_->nodes_in_names; i < nodes().size(); ++i) {
    storage_->names.mark_as_used(nodes()[i]->name());
  }
  return storage_->names;
}

void Graph::add_function(FunctionPtr function) {
  FunctionPtr& place = storage_->functions[function->name()];
  place = std::move(function);
}

FunctionPtr Graph::find_function(std::string_view name) const {
  const auto found = storage_->functions.find(name);
  return found == storage_->functions.end() ? nullptr : found->second;
}

std::vector<FunctionPtr> Graph::functions() const {
  std::vector<FunctionPtr> all;
  for (const auto& [name, function] : storage_->functions) all.push_back(function);
  return all;
}

std::vector<Node*> topological_order(std::span<Node* const> roots) {
  if (roots.empty()) return {};
  enum class Mark : uint8_t { kNew, kOpen, kDone };
  std::vector<Mark> marks(roots[0]->graph().nodes().size(), Mark::kNew);
  std::vector<Node*> order;
  std::vector<Node*> starts(roots.begin(), roots.end());
  std::vector<std::pair<Node*, size_t>>
      path;  // Each node with the number of edges followed so far.
  const auto visit = [&](Node* node) {
    if (marks[node->id()] == Mark::kOpen) {
      Error error = invalid_argument("the graph has a cycle that is not a loop");
      node->add_to(error);
      throw error;
    }
    if (marks[node->id()] == Mark::kDone) return;
    marks[node->id()] = Mark::kOpen;
    path.emplace_back(node, 0);
  };
  for (size_t next_start = 0; next_start < starts.size(); ++next_start) {
    visit(starts[next_start]);
    while (!path.empty()) {
      Node* node = path.back().first;
      const size_t edge = path.back().second++;
      const size_t data_edges = node->inputs().size();
      if (edge == data_edges + node->control_inputs().size()) {
        marks[node->id()] = Mark::kDone;
        order.push_back(node);
        path.pop_back();
        continue;
      }
      Node* source =
          edge < data_edges ? node->inputs()[edge].node : node->control_inputs()[edge - data_edges];
      if (source == nullptr) continue;
      if (source->op().ends_with("NextIteration")) {
        starts.push_back(source);
      } else {
        visit(source);
      }
    }
  }
  return order;
}

}  // namespace brook
