// A user that is not ordered after any update races with it in TensorFlow. Here it keeps the value
// from before, so a training step's loss and gradients see one set of weights.

#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

bool gives_ref(const Edge& edge) {
  const Node* node = edge.op->origin.node;
  return node != nullptr && edge.index < node->num_outputs() &&
         Output{const_cast<Node*>(node), edge.index}.is_ref();
}

// Whether the user takes the variable itself, and so may change it.
bool passes_ref(const Edge& edge) { return !edge.reads_ref && gives_ref(edge); }

bool is_snapshot(const Op& op) {
  return op.kind == Kind::kIdentity && op.guards.empty() && op.inputs.size() == 1 &&
         op.inputs[0].reads_ref && op.inputs[0].op->inputs.empty() &&
         op.origin.node->op() == "Identity";
}

class Aliases {
 public:
  explicit Aliases(Unit& unit) : unit_(unit), facts_(unit.ops.size()) {}

  void run() {
    Region& root = unit_.root;
    for (const Op* op : root.ops) {
      for (const Edge& input : op->inputs) facts_[input.op->id].may_change |= passes_ref(input);
    }
    for (Op* op : root.ops) visit(*op);
    for (Edge& result : root.results) {
      const Edge variable = variable_of(result);
      if (variable.op == nullptr) continue;
      Op& read = unit_.add(Kind::kIdentity, 1, result.op->origin, {variable});
      result = root.ops.emplace_back(&read)->output();
    }
  }

 private:
  struct Facts {
    bool may_change = false;
    bool follows_update = false;
    bool is_snapshot = false;
    bool carries_ref = false;  // It was given a snapshot, and now passes on the variable instead.
  };

  // The read of the variable that `edge` stands for; null if it is an ordinary value.
  Edge variable_of(const Edge& edge) const {
    const Facts& facts = facts_[edge.op->id];
    if (facts.carries_ref) return {edge.op, edge.index, true};
    return facts.is_snapshot ? edge.op->inputs[0] : Edge();
  }

  void visit(Op& op) {
    Facts& facts = facts_[op.id];
    const auto follows = [&](const Edge& edge) { return facts_[edge.op->id].follows_update; };
    const bool is_late =
        std::ranges::any_of(op.inputs, follows) || std::ranges::any_of(op.guards, follows);
    facts.follows_update =
        is_late || (op.kind == Kind::kKernel && std::ranges::any_of(op.inputs, passes_ref));
    facts.is_snapshot = is_snapshot(op) && facts_[op.inputs[0].op->id].may_change;

    // The update may come later in the branch, or in an earlier iteration of the loop.
    const bool leads_inside =
        op.kind == Kind::kSwitch || (op.kind == Kind::kEnter && op.attrs["is_constant"].as_bool());
    for (Edge& input : op.inputs) {
      const Edge variable = variable_of(input);
      if (variable.op == nullptr) continue;
      if (leads_inside && &input == op.inputs.begin()) {
        input = {variable.op, variable.index};
        facts.carries_ref = true;
      } else if (is_late || facts_[input.op->id].carries_ref) {
        input = variable;
        op.is_pure = false;
      }
    }
  }

  Unit& unit_;
  std::vector<Facts> facts_;  // By op id.
};

}  // namespace

void alias_variables(Unit& unit) { Aliases(unit).run(); }

}  // namespace brook::compile
