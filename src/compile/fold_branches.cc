// A model that was frozen for inference often keeps its training branches, behind a constant flag.

#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

bool is_dead(const Edge& edge) {
  return edge.index == 0 && edge.op->kind == Kind::kConstant && !edge.op->value.defined();
}

Edge add_constant(Unit& unit, Region& region, Value value, const Op& like) {
  Op& constant = unit.add_constant(std::move(value), like.origin);
  constant.may_give_dead = !constant.value.defined();
  return region.ops.emplace_back(&constant)->output();
}

void kill(Unit& unit, Op& op, Region& region) {
  const Edge dead = add_constant(unit, region, {}, op);
  op.replace_with(Edges(op.num_outputs, dead), dead);
}

void fold_merge(Unit& unit, Op& merge, Region& region) {
  const Edge* live = std::ranges::find_if_not(merge.inputs, is_dead);
  if (live == merge.inputs.end()) return kill(unit, merge, region);
  const bool is_alone = std::ranges::count_if(merge.inputs, is_dead) == merge.inputs.size() - 1;
  if (!is_alone || live->may_be_dead() || live->reads_ref) return;
  const auto index = static_cast<int32_t>(live - merge.inputs.begin());
  merge.replace_with(Edges{*live, add_constant(unit, region, Value::scalar(index), merge)});
}

void fold_switch(Unit& unit, Op& op, Region& region) {
  const Value* predicate = op.inputs[1].constant();
  if (predicate == nullptr || predicate->rank() != 0 || op.reads_refs()) return;
  Edges outputs(2, add_constant(unit, region, {}, op));
  outputs[*predicate->data<bool>() ? 1 : 0] = op.inputs[0];
  op.replace_with(outputs);
}

}  // namespace

void fold_branches(Unit& unit, Op& op, Region& region) {
  if (op.kind == Kind::kMerge) return fold_merge(unit, op, region);
  if (op.may_be_skipped) {
    const auto any = [&](auto holds) {
      return std::ranges::any_of(op.inputs, holds) || std::ranges::any_of(op.guards, holds);
    };
    if (any(is_dead)) return kill(unit, op, region);
    if (any(&Edge::may_be_dead)) return;
    op.guards.clear();
    op.may_be_skipped = false;
    op.may_give_dead = op.kind == Kind::kSwitch || !op.regions.empty() || is_dead(op.output());
  }
  if (op.kind == Kind::kSwitch) fold_switch(unit, op, region);
}

}  // namespace brook::compile
