#include <algorithm>

#include "compile/passes.h"

namespace brook::compile {
namespace {

using Kind = Op::Kind;

bool any_may_be_dead(const Edges& edges) { return std::ranges::any_of(edges, &Edge::may_be_dead); }

void find_dead(Region& region);

// Returns whether an output may be dead. Flags only ever turn on, so a loop is walked again at most
// once, however often it is reached.
bool find_dead_in_loop(Op& loop) {
  Region& region = *loop.regions[0];
  for (int i = 0; loop.takes_dead && i < loop.inputs.size(); ++i) {
    region.parameters[i]->may_give_dead |= loop.inputs[i].may_be_dead();
  }
  find_dead(region);
  bool has_changed = false;
  if (any_may_be_dead(region.results)) {
    for (int i = 0; i < region.results.size(); ++i) {
      Op* variable = region.parameters[i];
      if (region.results[i].op == variable || variable->may_give_dead) continue;
      variable->may_give_dead = has_changed = true;
    }
  }
  if (has_changed) find_dead(region);
  return any_may_be_dead((*std::ranges::find(region.ops, Kind::kLoopTest, &Op::kind))->inputs);
}

// Whether an output of `op` may be dead although it runs.
bool makes_dead(Op& op) {
  if (op.kind == Kind::kSwitch) return true;
  if (op.kind == Kind::kConstant) return !op.value.defined();
  if (op.kind == Kind::kLoop) return find_dead_in_loop(op);
  bool found = false;
  for (Region* region : op.regions) {
    find_dead(*region);
    found |= any_may_be_dead(region->results);
  }
  return found;
}

void find_dead(Region& region) {
  for (Op* op : region.ops) {
    if (op->kind == Kind::kMerge) {
      op->may_be_skipped = std::ranges::all_of(op->inputs, &Edge::may_be_dead);
    } else if (!op->takes_dead) {
      op->may_be_skipped = any_may_be_dead(op->inputs) || any_may_be_dead(op->guards);
    }
    op->may_give_dead = makes_dead(*op) || op->may_be_skipped;
  }
}

}  // namespace

void resolve_control(Unit& unit) {
  find_dead(unit.root);
  rewrite(unit.root, [](Op& op, Region& region) {
    region.required.append(op.guards);
    Edges guards;
    for (const Edge& guard : op.guards) {
      if (!op.takes_dead && guard.may_be_dead()) guards.push_back(guard);
    }
    op.guards = guards;
  });
}

}  // namespace brook::compile
