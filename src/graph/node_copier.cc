#include "graph/node_copier.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/errors.h"
#include "graph/function_trace.h"
#include "graph/names.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

bool is_back_edge(Output input) {
  return input.node != nullptr && input.node->op().ends_with("NextIteration");
}

TensorType combined(TensorType declared, const TensorType& actual) {
  if (declared.shape.is_compatible_with(actual.shape)) {
    declared.shape = declared.shape.merged_with(actual.shape);
  }
  if (declared.contents.empty()) declared.contents = actual.contents;
  return declared;
}

// Shape rules alone do not recover what was declared or refined.
void copy_types(Node& original, Node& copy) {
  for (int i = 0; i < original.num_outputs(); ++i) {
    refine_type(copy.output(i),
                combined(static_type(copy.output(i)), static_type(original.output(i))));
  }
}

}  // namespace

void NodeCopier::substitute(Output original, Output replacement) {
  substitutes_[original] = replacement;
  nodes_.emplace(original.node, replacement.node);
}

bool NodeCopier::is_ready(Output original) const {
  return substitutes_.contains(original) || copies_.contains(original.node);
}

Output NodeCopier::counterpart(Output original) const {
  const auto found = substitutes_.find(original);
  return found != substitutes_.end() ? found->second
                                     : copies_.at(original.node)->output(original.index);
}

// `cursor` counts through the data inputs, then the control inputs.
Node* NodeCopier::first_missing_dependency(const Node& node, int& cursor) const {
  for (; cursor < node.num_inputs(); ++cursor) {
    const Output input = node.input(cursor);
    if (input.node != nullptr && !is_back_edge(input) && !is_ready(input)) return input.node;
  }
  if (control_ == Control::kDrop) return nullptr;
  for (; cursor - node.num_inputs() < std::ssize(node.control_inputs()); ++cursor) {
    Node* input = node.control_inputs()[cursor - node.num_inputs()];
    if (!nodes_.contains(input)) return input;
  }
  return nullptr;
}

void NodeCopier::copy_one(Node& node) {
  NodeSpec spec = node.spec();
  if (target_.find(spec.name) != nullptr) spec.name = target_.names().unique(spec.name);
  target_.names().mark_as_used(spec.name);
  if (std::ranges::any_of(spec.inputs, is_back_edge)) with_back_edges_.push_back(&node);
  for (Output& input : spec.inputs) {
    input = input.node == nullptr || is_back_edge(input) ? Output() : counterpart(input);
  }
  if (control_ == Control::kDrop) spec.control_inputs.clear();
  for (Node*& input : spec.control_inputs) input = nodes_.at(input);
  Node* copy = rewrite_ && node.fault() == nullptr ? rewrite_(node, spec) : nullptr;
  if (copy == nullptr) {
    copy = node.fault() != nullptr ? &target_.add_faulty(std::move(spec), *node.fault())
                                   : &target_.add(std::move(spec));
  }
  copies_[&node] = copy;
  nodes_[&node] = copy;
}

void NodeCopier::copy(std::span<Node* const> roots) {
  std::vector<Node*> pending(roots.rbegin(), roots.rend());
  std::vector<std::pair<Node*, int>> path;
  std::unordered_set<const Node*> entered;
  size_t num_loops_seen = 0;
  while (!pending.empty()) {
    if (!copies_.contains(pending.back())) path.emplace_back(pending.back(), 0);
    pending.pop_back();
    while (!path.empty()) {
      auto& [node, cursor] = path.back();
      if (Node* missing = first_missing_dependency(*node, cursor)) {
        if (!entered.insert(missing).second) {
          throw invalid_argument("node '{}' depends on itself", missing->name());
        }
        path.emplace_back(missing, 0);
      } else {
        copy_one(*node);
        path.pop_back();
      }
    }
    for (; num_loops_seen < with_back_edges_.size(); ++num_loops_seen) {
      for (const Output& input : with_back_edges_[num_loops_seen]->inputs()) {
        if (is_back_edge(input)) pending.push_back(input.node);
      }
    }
  }
  for (Node* node : std::exchange(with_back_edges_, {})) {
    for (int i = 0; i < node->num_inputs(); ++i) {
      const Output input = node->input(i);
      if (is_back_edge(input)) target_.set_input(*copies_.at(node), i, counterpart(input));
    }
  }
}

std::vector<Output> NodeCopier::copy(std::span<const Output> outputs) {
  std::vector<Node*> roots;
  for (const Output& output : outputs) {
    if (!is_ready(output)) roots.push_back(output.node);
  }
  copy(roots);
  std::vector<Output> copies;
  copies.reserve(outputs.size());
  for (const Output& output : outputs) copies.push_back(counterpart(output));
  return copies;
}

std::vector<Node*> data_ancestors(Node& root) {
  std::vector<Node*> found = {&root};
  std::unordered_set<const Node*> seen = {&root};
  for (size_t i = 0; i < found.size(); ++i) {
    for (const Output& input : found[i]->inputs()) {
      if (input.node != nullptr && seen.insert(input.node).second) found.push_back(input.node);
    }
  }
  return found;
}

FunctionBody copy_body(const GraphFunction& function, std::span<const TensorType> types) {
  const FunctionBody& original = function.body();
  FunctionBody body{.graph = std::make_shared<Graph>(),
                    .result_names = original.result_names,
                    .attrs = original.attrs};
  body.attrs.erase("_input_shapes");  // Parameters may be added.
  body.graph->set_producer_version(original.graph->producer_version());
  NodeCopier copier(*body.graph);
  for (size_t i = 0; i < original.parameters.size(); ++i) {
    Node& parameter = *original.parameters[i];
    TensorType type = static_type(parameter.output(0));
    if (i < types.size()) type = combined(std::move(type), types[i]);
    copier.substitute(parameter.output(0), add_parameter(body, type, parameter.name()).output(0));
  }
  std::vector<Node*> roots;
  for (Node* node : original.graph->nodes()) {
    if (node->op() != kParameterOp) roots.push_back(node);
  }
  copier.copy(roots);
  for (Node* node : roots) copy_types(*node, *copier.counterpart(node));
  body.results = copier.copy(original.results);
  for (const Node* node : original.control_results) {
    body.control_results.push_back(copier.counterpart(node));
  }
  return body;
}

std::vector<Tensor> inline_call(const GraphFunction& function, std::span<const Tensor> arguments) {
  Trace& trace = *Trace::current();
  const FunctionBody& body = function.body();
  NodeCopier copier(*trace.graph());
  for (size_t i = 0; i < arguments.size(); ++i) {
    copier.substitute(body.parameters[i]->output(0), trace.resolve(arguments[i]));
  }
  std::vector<Tensor> results;
  for (const Output& result : copier.copy(body.results)) results.push_back(to_tensor(result));
  return results;
}

}  // namespace brook
