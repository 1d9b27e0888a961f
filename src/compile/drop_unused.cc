#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

// TensorFlow's optimizer, too, skips such an op if it is only a control input. Its gradients make
// many: each waits for its siblings, wanted or not.
bool is_mere_arithmetic(const Op& op) {
  return op.is_pure && !op.is("EnsureShape") && !op.is("CheckNumerics") && !op.dtypes.empty() &&
         std::ranges::all_of(op.dtypes, is_floating);
}

class Liveness {
 public:
  explicit Liveness(Unit& unit) : facts_(unit.ops.size()) {
    survey(unit.root, nullptr);
    need_all(unit.root.results);
    need_all(unit.root.targets);
    need_required(unit.root);
    while (!pending_.empty()) {
      const Edge edge = pending_.back();
      pending_.pop_back();
      if (edge.index == Edge::kControl) {
        need_sources_of_op(*edge.op);
      } else {
        need_sources_of_output(*edge.op, edge.index);
      }
    }
  }

  void sweep(Region& region) {
    std::erase_if(region.ops, [&](Op* op) { return !is_needed(op->control()); });
    region.required.clear();
    for (Op* op : region.ops) {
      for (Region* inner : op->regions) sweep(*inner);
      if (!op->regions.empty()) cut_boundary(*op);
    }
  }

 private:
  struct Facts {
    SmallVector<bool, 8> is_needed;  // The op, and then each output.
    Op* owner = nullptr;             // Of a parameter: the op whose region it belongs to,
    int position = 0;                // and its place there.
    Op* test = nullptr;              // Of a loop.
  };

  // Returns whether the region has an effect.
  bool survey(Region& region, Op* owner) {
    for (int i = 0; i < std::ssize(region.parameters); ++i) {
      facts_[region.parameters[i]->id] = {{false, false}, owner, i};
    }
    bool any_effect = false;
    for (Op* op : region.ops) {
      facts_[op->id].is_needed.resize(op->num_outputs + 1, false);
      if (op->kind == Kind::kLoopTest) facts_[owner->id].test = op;
      bool effect = op->has_effect();
      for (Region* inner : op->regions) effect |= survey(*inner, op);
      if (effect) need(op->control());
      any_effect |= effect;
    }
    return any_effect;
  }

  bool is_needed(const Edge& edge) const { return facts_[edge.op->id].is_needed[edge.index + 1]; }

  void need(const Edge& edge) {
    if (is_needed(edge)) return;
    facts_[edge.op->id].is_needed[edge.index + 1] = true;
    pending_.push_back(edge);
  }

  void need_all(const Edges& edges) {
    for (const Edge& edge : edges) need(edge);
  }

  void need_required(const Region& region) {
    for (const Edge& edge : region.required) {
      if (!is_mere_arithmetic(*edge.op)) need(edge);
    }
  }

  // Whether the op reads input `i` itself, and does not just hand it to its regions.
  static bool decides(const Op& op, int i) {
    return i < op.first_argument() || (!op.takes_dead && op.inputs[i].may_be_dead());
  }

  void need_sources_of_op(Op& op) {
    need_all(op.guards);
    if (op.kind == Kind::kLoopTest) return need(op.inputs[0]);
    for (int i = 0; i < op.inputs.size(); ++i) {
      if (op.regions.empty() || decides(op, i)) need(op.inputs[i]);
    }
    for (Region* region : op.regions) need_required(*region);
    if (op.kind == Kind::kLoop) need(facts_[op.id].test->control());
  }

  void need_sources_of_output(Op& op, int index) {
    need(op.control());
    const Facts& facts = facts_[op.id];
    if (Op* owner = facts.owner; owner != nullptr) {
      need(owner->inputs[owner->first_argument() + facts.position]);
      if (owner->kind == Kind::kLoop) need(owner->regions[0]->results[facts.position]);
    } else if (op.kind == Kind::kLoop) {
      need(facts.test->inputs[index + 1]);
    } else {
      for (Region* region : op.regions) need(region->results[index]);
    }
  }

  // Cuts the edges into and out of the op's regions that carry nothing needed.
  void cut_boundary(Op& op) {
    for (int i = op.first_argument(); i < op.inputs.size(); ++i) {
      const int position = i - op.first_argument();
      const bool is_used = std::ranges::any_of(op.regions, [&](const Region* region) {
        return is_needed(region->parameters[position]->output());
      });
      if (is_used) continue;
      if (decides(op, i)) op.guards.push_back({op.inputs[i].op, op.inputs[i].index});
      op.inputs[i] = {};
      if (op.kind == Kind::kLoop) op.regions[0]->results[i] = {};
    }
    for (int i = 0; i < op.num_outputs; ++i) {
      if (is_needed(op.output(i))) continue;
      if (op.kind == Kind::kLoop) {
        facts_[op.id].test->inputs[i + 1] = {};
      } else {
        for (Region* region : op.regions) region->results[i] = {};
      }
    }
  }

  std::vector<Facts> facts_;  // By op id.
  std::vector<Edge> pending_;
};

}  // namespace

void drop_unused(Unit& unit) { Liveness(unit).sweep(unit.root); }

}  // namespace brook::compile
