#include "autodiff/backward_trace.h"

#include <algorithm>
#include <array>
#include <utility>

#include "autodiff/forward_trace.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/function_trace.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// Longer chains of invariant ops are kept like any other value.
constexpr int kDeepestInvariant = 32;

bool only_measures(std::string_view op) {
  static constexpr std::array<std::string_view, 5> kOps = {
      "Shape", "Size", "Rank", "TensorListLength", "TensorListElementShape"};
  return std::ranges::find(kOps, op) != kOps.end();
}

// What is added to the forward graph for `input` has a name that a later gradient finds again.
std::string helper_name(Output input, std::string_view op) {
  return format("for_gradient_{}_{}", op, input.index);
}

Node* find_helper(Output input, const std::string& op) {
  Node* found = input.node->graph().find(input.node->name() + '/' + helper_name(input, op));
  const bool fits =
      found != nullptr && found->op() == op && found->num_inputs() > 0 && found->input(0) == input;
  return fits ? found : nullptr;
}

Output measured(Output forward, NodeSpec spec) {
  Node* found = find_helper(forward, spec.op);
  if (found != nullptr && found->attrs() == spec.attrs) return found->output(0);
  spec.name = helper_name(forward, spec.op);
  spec.inputs = {forward};
  return ForwardTrace(forward, false).add(std::move(spec)).output(0);
}

// `forward` where the last of `guard` holds, and a stand-in where only the others do.
Output merged_out(Output forward, Guard guard) {
  if (Node* found = find_helper(forward, "Merge")) return found->output(0);
  ForwardTrace trace(guard[0].predicate, true);
  trace.name_scope = forward.node->name() + '/';
  guard.back().branch ^= 1;
  const Tensor other = guarded(stand_in(forward.dtype()), guard);
  return trace
      .add({.name = helper_name(forward, "Merge"),
            .op = "Merge",
            .inputs = {forward, output_of(other)}})
      .output(0);
}

}  // namespace

BackwardTrace::BackwardTrace(Graph& forward, std::span<const Output> invariants)
    : Trace(std::make_shared<Graph>()),
      forward_(forward),
      liveness_(forward),
      seeds_{.graph = graph()},
      kept_{.graph = graph()},
      loop_invariants_(invariants.begin(), invariants.end()) {}

Tensor BackwardTrace::add_seed(const TensorType& type) {
  return to_tensor(add_parameter(seeds_, type, "seed").output(0));
}

Output BackwardTrace::resolve(const Tensor& tensor) {
  return tensor.impl().graph.get() == &forward_ ? import(output_of(tensor))
                                                : Trace::resolve(tensor);
}

Node& BackwardTrace::add(NodeSpec spec) {
  if (only_measures(spec.op)) {
    if (const auto origin = origins_.find(spec.inputs[0]); origin != origins_.end()) {
      spec = {.op = "Identity", .inputs = {import(measured(origin->second, std::move(spec)))}};
    }
  }
  return Trace::add(std::move(spec));
}

Output BackwardTrace::import(Output forward) {
  forward = passed_on_by(forward);
  if (const auto found = imports_.find(forward); found != imports_.end()) return found->second;
  if (std::optional<Value> known = constant_value(forward)) {
    return imports_[forward] = Trace::resolve(to_tensor(std::move(*known)));
  }
  const Node& node = *forward.node;
  Output backward;
  if (is_op(node, "Switch")) {
    backward =
        Trace::add({.op = "Switch", .inputs = {import(node.input(0)), import(node.input(1))}})
            .output(forward.index);
  } else if (!loop_invariants_.contains(forward) && is_invariant(forward, 0)) {
    backward = rebuild(forward);
  } else {
    backward = keep(forward);
  }
  origins_.emplace(backward, forward);
  return imports_[forward] = backward;
}

bool BackwardTrace::is_invariant(Output forward, int depth) {
  if (loop_invariants_.empty()) return false;
  forward = passed_on_by(forward);
  // A ref may be assigned to between iterations.
  if (loop_invariants_.contains(forward)) return !forward.is_ref();
  Node& node = *forward.node;
  if (const auto found = is_invariant_.find(&node); found != is_invariant_.end())
    return found->second;
  const bool result =
      depth < kDeepestInvariant && node.fault() == nullptr && node.def().is_pure() &&
      node.def().has_kernel() && liveness_.of(node).empty() &&
      std::ranges::all_of(
          node.inputs(), [&](const Output& input) { return is_invariant(input, depth + 1); });
  return is_invariant_[&node] = result;
}

Output BackwardTrace::rebuild(Output forward) {
  NodeSpec spec = forward.node->spec();
  spec.control_inputs.clear();
  for (Output& input : spec.inputs) input = import(input);
  return Trace::add(std::move(spec)).output(forward.index);
}

Output BackwardTrace::keep(Output forward) {
  const Guard guard = liveness_.of(forward);
  Output residual = forward;
  for (Guard around = guard; !around.empty(); around.pop_back())
    residual = merged_out(residual, around);
  Output backward = add_parameter(kept_, static_type(residual), "kept").output(0);
  residuals_.push_back(residual);
  backward = output_of(guarded(to_tensor(backward), guard));
  refine_type(backward, static_type(forward));
  return backward;
}

BackwardTrace::Result BackwardTrace::finish(std::span<const Tensor> results) {
  std::vector<Output> outputs;
  std::vector<Node*> roots;
  for (const Tensor& result : results) roots.push_back(outputs.emplace_back(resolve(result)).node);
  const std::vector<Node*> order = topological_order(roots);
  const std::unordered_set<const Node*> used(order.begin(), order.end());

  Result result = {.body = {.graph = std::make_shared<Graph>()}};
  NodeCopier copier(*result.body.graph);
  const auto copy_parameter = [&](Node& parameter) {
    Node& copy = add_parameter(result.body, static_type(parameter.output(0)), parameter.name());
    copier.substitute(parameter.output(0), copy.output(0));
  };
  for (Node* seed : seeds_.parameters) copy_parameter(*seed);
  for (size_t i = 0; i < residuals_.size(); ++i) {
    if (!used.contains(kept_.parameters[i])) continue;
    copy_parameter(*kept_.parameters[i]);
    result.residuals.push_back(residuals_[i]);
  }
  result.body.results = copier.copy(outputs);
  return result;
}

}  // namespace brook::autodiff
