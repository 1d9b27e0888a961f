#include <unordered_map>
#include <utility>

#include "compile/passes.h"
#include "core/errors.h"

namespace brook::compile {
namespace {

// The source of the op's `i`th input or guard, or null past the last.
Op* source(const Op& op, int i) {
  if (i < op.inputs.size()) return op.inputs[i].op;
  i -= op.inputs.size();
  return i < op.guards.size() ? op.guards[i].op : nullptr;
}

}  // namespace

void schedule(Region& region) {
  struct Visit {
    Op* op;
    int next_edge = 0;
  };
  std::vector<Visit> path;
  std::unordered_map<const Op*, bool> is_placed;  // False while the op is on the path.
  is_placed.reserve(region.ops.size());

  const auto enter = [&](Op* op) {
    const auto [entry, is_new] = is_placed.emplace(op, false);
    if (is_new) {
      path.push_back({op});
    } else if (!entry->second) {
      op->origin.fail(invalid_argument("the graph has a cycle that is not a loop's back edge"));
    }
  };
  for (Op* root : std::exchange(region.ops, {})) {
    enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (Op* next = source(*visit.op, visit.next_edge++); next == nullptr) {
        is_placed[visit.op] = true;
        region.ops.push_back(visit.op);
        path.pop_back();
      } else if (next->kind != Op::Kind::kParameter && next->kind != Op::Kind::kNextIteration) {
        enter(next);
      }
    }
  }
}

}  // namespace brook::compile
