#include "autodiff/stacks.h"

#include <algorithm>
#include <utility>

#include "autodiff/node_step.h"
#include "core/errors.h"

namespace brook::autodiff {
namespace {

// `pending`, and the tensors that their gradients would reach.
KeySet reached_from(std::vector<Output> pending) {
  KeySet reached;
  while (!pending.empty()) {
    const Output output = pending.back();
    pending.pop_back();
    if (!differentiable_key(output).defined() || !reached.insert(output).second) continue;
    const Node& node = *output.node;
    if (node.fault() == nullptr && node.def().is_not_differentiable) continue;
    pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
  }
  return reached;
}

}  // namespace

void refuse_paths_through_stacks(const Graph& graph, std::span<const Output> targets,
                                 std::span<const TensorKey> sources) {
  std::vector<Output> pushed;
  std::vector<Node*> pops;
  for (Node* node : graph.nodes()) {
    if (node->fault() != nullptr) continue;
    if (node->op() == "StackPushV2") pushed.push_back(node->input(1));
    if (node->op() == "StackPopV2") pops.push_back(node);
  }
  const KeySet before_pushes = reached_from(std::move(pushed));
  if (std::ranges::none_of(sources,
                           [&](const TensorKey& key) { return before_pushes.contains(key); }))
    return;
  const KeySet before_targets = reached_from({targets.begin(), targets.end()});
  for (Node* pop : pops) {
    if (!before_targets.contains(pop->output(0))) continue;
    Error error = unimplemented(
        "no gradient passes through a stack; if this is a gradient that TensorFlow 1 built for a "
        "loop, "
        "differentiate the loop itself twice instead");
    pop->add_to(error);
    throw error;
  }
}

}  // namespace brook::autodiff
