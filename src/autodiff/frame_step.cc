#include "autodiff/frame_step.h"

#include <unordered_map>

#include "autodiff/forward_trace.h"
#include "autodiff/liveness.h"
#include "autodiff/node_step.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

[[noreturn]] void throw_unusual(const Node& node, std::string_view fault) {
  Error error = unimplemented("a loop cannot be differentiated if {}", fault);
  node.add_to(error);
  throw error;
}

// What the variable of `merge` is in the next iteration.
Output next_value(const Node& merge) {
  const Output next = merge.input(merge.input(0).node == enter_of(merge) ? 1 : 0);
  if (merge.num_inputs() != 2 || next.node == nullptr) {
    throw_unusual(merge, "a variable has other than one Enter and one NextIteration");
  }
  return next.node->input(0);
}

}  // namespace

FrameStep::FrameStep(Node& exit)
    : exit_(exit), enter_(*enter_of(merge_of(exit))), condition_(exit.input(0).node->input(1)) {
  name = "while";
  find_variables();
  for (const Variable& variable : variables_) {
    const bool is_constant = variable.merge == nullptr;
    parameters.push_back((is_constant ? variable.enter : variable.merge)->output(0));
    results.push_back(is_constant ? parameters.back() : next_value(*variable.merge));
    input_keys_.push_back(differentiable_key(variable.enter->input(0)));
    output_keys_.push_back(variable.exit != nullptr ? differentiable_key(variable.exit->output(0))
                                                    : TensorKey());
  }
}

void FrameStep::find_variables() {
  const auto enters_frame = [&](const Node* node) {
    return node != nullptr && is_op(*node, "Enter") &&
           node->attrs()["frame_name"] == enter_.attrs()["frame_name"];
  };
  const std::span<Node* const> nodes = exit_.graph().nodes();
  std::unordered_map<const Node*, size_t> by_merge;
  for (Node* node : nodes) {
    if (enters_frame(node) && node->attrs()["is_constant"].as_bool()) {
      variables_.push_back({node});
    } else if (is_loop_merge(*node) && enters_frame(enter_of(*node))) {
      by_merge[node] = variables_.size();
      variables_.push_back({enter_of(*node), node});
    }
  }
  for (Node* node : nodes) {
    const bool is_exit = is_op(*node, "Exit");
    Node* gate = is_exit ? node->input(0).node : node;
    if (!is_loop_switch(*gate)) continue;
    const auto found = by_merge.find(gate->input(0).node);
    if (found == by_merge.end()) continue;
    Variable& variable = variables_[found->second];
    if (gate->input(1) != condition_) throw_unusual(*gate, "it has several LoopCond nodes");
    if (is_exit && variable.exit != nullptr) throw_unusual(*node, "a variable has several Exits");
    variable.gate = gate;
    if (is_exit) variable.exit = node;
  }
}

std::vector<Output> FrameStep::inputs() const {
  std::vector<Output> all;
  for (const Variable& variable : variables_) all.push_back(variable.enter->input(0));
  return all;
}

std::vector<Node*> FrameStep::exits() const {
  std::vector<Node*> all;
  for (const Variable& variable : variables_) {
    if (variable.exit != nullptr) all.push_back(variable.exit);
  }
  return all;
}

Tensor FrameStep::input(int i) const { return to_tensor(variables_[i].enter->input(0)); }

Node& FrameStep::gate_of(Variable& variable) const {
  if (variable.gate == nullptr) {
    const Output value = variable.merge->output(0);
    variable.gate =
        &ForwardTrace(value, false).add({.op = "Switch", .inputs = {value, condition_}});
  }
  return *variable.gate;
}

Tensor FrameStep::output(int i) const {
  Variable& variable = variables_[i];
  if (variable.merge == nullptr) return input(i);
  if (variable.exit == nullptr) {
    const Output last = gate_of(variable).output(0);
    variable.exit = &ForwardTrace(last, false).add({.op = "Exit", .inputs = {last}});
  }
  return to_tensor(variable.exit->output(0));
}

TensorType FrameStep::input_type(int i) const { return type_of(input(i)); }

TensorType FrameStep::output_type(int i) const {
  const Variable& variable = variables_[i];
  if (variable.merge == nullptr) return input_type(i);
  TensorType type =
      static_type((variable.exit != nullptr ? variable.exit : variable.merge)->output(0));
  if (type.dtype == DType::kResource) type.contents = input_type(i).contents;
  return type;
}

void FrameStep::add_histories(std::span<const Output> tensors) {
  Graph& graph = exit_.graph();
  for (const Output& tensor : tensors) {
    Variable variable = {};
    {
      ForwardTrace outside(enter_.input(0), true);
      outside.name_scope = enter_.name() + "/history/";
      variable.enter =
          &outside.add({.op = "Enter",
                        .inputs = {output_of(first_history(tensor))},
                        .attrs = enter_.attrs().only({"frame_name", "parallel_iterations"})});
      variable.merge =
          &outside.add({.op = "Merge", .inputs = {variable.enter->output(0), Output()}});
    }
    const Output current = gate_of(variable).output(1);
    ForwardTrace inside(current, true);
    const Output next = output_of(next_history(to_tensor(current), tensor));
    graph.set_input(*variable.merge, 1,
                    inside.add({.op = "NextIteration", .inputs = {next}}).output(0));
    variables_.push_back(variable);
    output(static_cast<int>(variables_.size()) - 1);
  }
}

void FrameStep::add_to(Error& error) const {
  error.add_context(format("while differentiating the loop '{}'",
                           printable(enter_.attrs()["frame_name"].as_string())));
}

}  // namespace brook::autodiff
