#include "frontend/guess_signature.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/dtypes.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

// Whether each node, by its id, is one of `pending` or follows from one along `edges`.
std::vector<bool> spread(std::vector<const Node*> pending,
                         const std::vector<std::vector<const Node*>>& edges) {
  std::vector<bool> reached(edges.size());
  for (const Node* node : pending) reached[node->id()] = true;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    for (const Node* next : edges[node->id()]) {
      if (!reached[next->id()]) pending.push_back(next);
      reached[next->id()] = true;
    }
  }
  return reached;
}

// For each node, by its id: how many loops its output is inside.
std::vector<int> loop_depths(std::span<Node* const> nodes) {
  std::vector<int> depths(nodes.size());
  for (const Node* node : topological_order(nodes)) {
    int& depth = depths[node->id()];
    for (const Output& input : node->inputs()) depth = std::max(depth, depths[input.node->id()]);
    for (const Node* input : node->control_inputs()) depth = std::max(depth, depths[input->id()]);
    if (node->op() == "Enter" || node->op() == "RefEnter") ++depth;
    if (node->op() == "Exit" || node->op() == "RefExit") --depth;
  }
  return depths;
}

bool is_placeholder(const Node& node) { return node.op().starts_with("Placeholder"); }

// Whether nobody would fetch this node's output, or any that follows from it.
bool is_housekeeping(const Node& node) {
  constexpr std::array kStarts = {"Save", "Restore", "ShardedFile", "Assign", "Apply"};
  const auto starts_op = [&](const char* start) { return node.op().starts_with(start); };
  return std::ranges::any_of(kStarts, starts_op) || node.op().ends_with("Summary") ||
         node.op().ends_with("Initialized") || node.op() == "VarIsInitializedOp" ||
         node.name().starts_with("gradients/") || node.name() == "saver_filename";
}

// Branches and freezing leave many unread nodes that are not results.
bool may_be_result(Node& node) {
  if (is_placeholder(node) || node.op() == "Const" || node.op() == "Switch") return false;
  if (node.fault() != nullptr) return true;
  if (node.op() == "Identity" && node.input(0).is_ref()) return false;
  return node.num_outputs() > 0 && !node.output(0).is_ref() && !is_handle(node.output(0).dtype());
}

// Keeps the nodes for which `test` holds, unless that leaves none.
void prefer(std::vector<const Node*>& nodes, FunctionRef<bool(const Node*)> test) {
  if (std::ranges::none_of(nodes, test)) return;
  std::erase_if(nodes, [&](const Node* node) { return !test(node); });
}

Signature::Entry describe(Output output) {
  const TensorType type = static_type(output);
  return {output.to_string(), type.dtype, type.shape,
          output.node->op() == "PlaceholderWithDefault"};
}

}  // namespace

Signature guess_signature(const Graph& graph) {
  const std::scoped_lock lock(graph.mutex());
  const std::span<Node* const> nodes = graph.nodes();
  std::vector<std::vector<const Node*>> readers(nodes.size());
  std::vector<std::vector<const Node*>> sources(nodes.size());
  std::vector<const Node*> placeholders;
  std::vector<const Node*> housekeepers;
  for (const Node* node : nodes) {
    sources[node->id()].assign(node->control_inputs().begin(), node->control_inputs().end());
    for (const Output& input : node->inputs()) sources[node->id()].push_back(input.node);
    for (const Node* source : sources[node->id()]) readers[source->id()].push_back(node);
    if (is_placeholder(*node)) placeholders.push_back(node);
    if (is_housekeeping(*node)) housekeepers.push_back(node);
  }
  const std::vector<bool> is_fed = spread(placeholders, readers);
  const std::vector<bool> is_ignored = spread(housekeepers, readers);

  // A result may well be logged or differentiated, but what is assigned is an initial value.
  const auto only_observes = [&](const Node* reader) {
    return is_ignored[reader->id()] && !reader->op().starts_with("Assign");
  };
  const std::vector<int> depths = loop_depths(nodes);
  std::vector<const Node*> results;
  for (Node* node : nodes) {
    if (is_ignored[node->id()] || depths[node->id()] > 0 || !may_be_result(*node)) continue;
    if (std::ranges::all_of(readers[node->id()], only_observes)) results.push_back(node);
  }
  prefer(results, [&](const Node* node) { return is_fed[node->id()]; });
  prefer(results, [](const Node* node) { return node->op() != "Exit"; });

  Signature signature;
  for (const Node* node : results) {
    signature.outputs[node->name()] = describe(nodes[node->id()]->output(0));
  }
  const std::vector<bool> is_needed = spread(results, sources);
  for (const Node* node : placeholders) {
    if (!is_needed[node->id()]) continue;
    signature.inputs[node->name()] = describe(nodes[node->id()]->output(0));
  }
  return signature;
}

}  // namespace brook
