#include "autodiff/liveness.h"

#include <algorithm>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"

namespace brook::autodiff {
namespace {

bool contains(const Guard& guard, const Condition& condition) {
  return std::ranges::find(guard, condition) != guard.end();
}

void add_to(Guard& guard, const Guard& more) {
  for (const Condition& condition : more) {
    if (!contains(guard, condition)) guard.push_back(condition);
  }
}

// The node whose inputs decide whether `node` runs. An Exit is alive if its loop was entered;
// inside a frame, guards start afresh.
const Node* deciding_node(const Node& node) {
  if (is_op(node, "Exit")) return enter_of(merge_of(node));
  return is_op(node, "Enter") || is_loop_merge(node) ? nullptr : &node;
}

}  // namespace

Tensor guarded(Tensor x, std::span<const Condition> guard) {
  for (const Condition& condition : guard) {
    x = apply_op("Switch", {x, to_tensor(condition.predicate)})[condition.branch];
  }
  return x;
}

bool is_op(const Node& node, std::string_view name) {
  std::string_view op = node.op();
  if (op.starts_with("Ref")) op.remove_prefix(3);
  return op == name && node.fault() == nullptr;
}

bool is_loop_switch(const Node& node) {
  return is_op(node, "Switch") && node.input(1).node->op() == "LoopCond";
}

bool is_loop_merge(const Node& node) {
  return is_op(node, "Merge") && std::ranges::any_of(node.inputs(), [](const Output& input) {
           return input.node == nullptr || is_op(*input.node, "NextIteration");
         });
}

Node* enter_of(const Node& merge) {
  for (const Output& input : merge.inputs()) {
    if (input.node != nullptr && is_op(*input.node, "Enter")) return input.node;
  }
  return nullptr;
}

Node& merge_of(const Node& exit) {
  const Output side = exit.input(0);
  if (is_loop_switch(*side.node) && side.index == 0) {
    Node& merge = *side.node->input(0).node;
    if (is_loop_merge(merge) && merge.num_inputs() == 2 && enter_of(merge) != nullptr) return merge;
  }
  Error error = unimplemented(
      "a loop can be differentiated only if each variable passes through an Enter, a Merge, a "
      "Switch on the LoopCond and an Exit");
  exit.add_to(error);
  throw error;
}

Output passed_on_by(Output output) {
  while (true) {
    const Node& node = *output.node;
    const bool is_identity = is_op(node, "Identity") && output.is_ref() == node.input(0).is_ref();
    if (!is_identity && !(is_loop_switch(node) && output.index == 1)) return output;
    output = node.input(0);
  }
}

Liveness::Liveness(const Graph& graph)
    : has_switches_(std::ranges::any_of(graph.nodes(),
                                        [](const Node* node) { return is_op(*node, "Switch"); })) {}

Guard Liveness::known(Output output) const {
  const Node& node = *output.node;
  Guard guard = guards_.at(&node);
  if (is_op(node, "Switch") && !is_loop_switch(node)) {
    add_to(guard, {{passed_on_by(node.input(1)), output.index}});
  }
  return guard;
}

// A Merge is taken to cover all cases in which its inputs differ, as those of a `cond` do.
Guard Liveness::combine(const Node& node) const {
  Guard guard;
  if (is_op(node, "Merge")) {
    guard = known(node.input(0));
    for (const Output& input : node.inputs()) {
      const Guard other = known(input);
      std::erase_if(guard, [&](const Condition& one) { return !contains(other, one); });
    }
  } else if (node.op() != "ControlTrigger") {
    for (const Output& input : node.inputs()) add_to(guard, known(input));
    for (const Node* input : node.control_inputs()) add_to(guard, guards_.at(input));
  }
  return guard;
}

const Guard& Liveness::of(Node& root) {
  if (!has_switches_) return guards_[nullptr];
  // A node is on the stack twice: first to push its inputs, then to combine their guards.
  std::vector<std::pair<const Node*, bool>> stack = {{&root, false}};
  while (!stack.empty()) {
    const auto [node, are_inputs_done] = stack.back();
    stack.pop_back();
    const Node* decider = deciding_node(*node);
    if (are_inputs_done) {
      guards_[node] = combine(*decider);
    } else if (guards_.try_emplace(node).second && decider != nullptr) {
      stack.emplace_back(node, true);
      for (const Output& input : decider->inputs()) stack.emplace_back(input.node, false);
      for (const Node* input : decider->control_inputs()) stack.emplace_back(input, false);
    }
  }
  return guards_.at(&root);
}

Guard Liveness::of(Output output) {
  if (!has_switches_) return {};
  of(*output.node);
  return known(output);
}

}  // namespace brook::autodiff
