// Joins a fused depthwise convolution with the fused convolutions on either side of it. The new
// step keeps them as its block, which runs if the shapes turn out not to gain.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compile/outline.h"
#include "compile/passes.h"

namespace brook::compile {
namespace {

bool is_fused(const Op& op, std::string_view head) {
  return op.kind == Op::Kind::kFused && op.fusion->kind == Fusion::Kind::kProduct &&
         op.def->name == head && op.num_outputs == 1 && op.fusion->is_steady[1];
}

bool feeds_only(const Op& source, const Op& user) {
  return source.uses == 1 && source.user == &user && user.inputs[0].op == &source;
}

// Like a fused product, these run where the last of them did, and so must not pass a barrier.
void fuse_region(Unit& unit, Region& region) {
  count_uses(region);
  std::unordered_map<const Op*, int> stretch;  // Only of the ops that are not joined yet.
  int barriers = 0;
  for (const Op* op : region.ops) {
    barriers += op->is_barrier() ? 1 : 0;
    if (is_fused(*op, "Conv2D") || is_fused(*op, "DepthwiseConv2dNative")) stretch[op] = barriers;
  }
  std::unordered_map<const Op*, std::vector<Op*>> groups;  // By their last members.
  std::unordered_set<const Op*> joined;
  for (Op* op : region.ops) {
    if (!is_fused(*op, "DepthwiseConv2dNative")) continue;
    const auto may_join = [&](const Op* other) {
      return other != nullptr && is_fused(*other, "Conv2D") && !joined.contains(other) &&
             stretch.at(other) == stretch.at(op);
    };
    std::vector<Op*> parts;
    Op* before = op->inputs[0].op;
    if (may_join(before) && feeds_only(*before, *op)) parts.push_back(before);
    parts.push_back(op);
    if (may_join(op->user) && feeds_only(*op, *op->user)) parts.push_back(op->user);
    if (parts.size() == 1) continue;
    joined.insert(parts.begin(), parts.end());
    groups[parts.back()] = parts;
  }
  if (groups.empty()) return;
  for (Op* op : std::exchange(region.ops, {})) {
    if (const auto group = groups.find(op); group != groups.end()) {
      region.ops.push_back(&outline_steps(unit, Fusion::Kind::kSeparable, group->second));
    } else if (!joined.contains(op)) {
      region.ops.push_back(op);
    }
  }
  follow_replacements(region);
}

}  // namespace

void fuse_separable(Unit& unit) {
  for_each_region(unit.root, [&](Region& region) { fuse_region(unit, region); });
}

}  // namespace brook::compile
