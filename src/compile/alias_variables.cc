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
      const Edge variable = facts_[result.op->id].variable;
      if (variable.op == nullptr) continue;
      Op& read = unit_.add(Kind::kIdentity, 1, result.op->origin, {variable});
      result = root.ops.emplace_back(&read)->output();
    }
  }

 private:
  struct Facts {
    bool may_change = false;
    bool follows_update = false;
    Edge variable;  // If the op is an alias: the read of what it stands for.
  };

  void visit(Op& op) {
    Facts& facts = facts_[op.id];
    const auto follows = [&](const Edge& edge) { return facts_[edge.op->id].follows_update; };
    const bool is_late =
        std::ranges::any_of(op.inputs, follows) || std::ranges::any_of(op.guards, follows);
    facts.follows_update =
        is_late || (op.kind == Kind::kKernel && std::ranges::any_of(op.inputs, passes_ref));
    if (is_snapshot(op) && facts_[op.inputs[0].op->id].may_change) facts.variable = op.inputs[0];

    // In a loop, an earlier iteration may have updated the variable.
    const bool enters_loop = op.kind == Kind::kEnter && op.attrs["is_constant"].as_bool();
    for (Edge& input : op.inputs) {
      const Edge variable = facts_[input.op->id].variable;
      if (variable.op == nullptr) continue;
      if (enters_loop) {
        input = {variable.op, variable.index};
        facts.variable = {&op, 0, true};
      } else if (is_late || input.op->kind == Kind::kEnter) {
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
