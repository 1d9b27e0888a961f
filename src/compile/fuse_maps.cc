// Ops are gathered in groups, which stay open until something else needs one of their results. An
// open group depends only on ops that are already placed, so groups can merge without a cycle.

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "compile/outline.h"
#include "compile/passes.h"

namespace brook::compile {
namespace {

using Role = Fusion::Role;

constexpr size_t kMostMembers = 64;

// How an op's result relates to the matrix that its group works on.
enum class Fit {
  kNone,
  kTile,   // Each tile of rows gives a part of it, which other members can use.
  kFinal,  // Other members cannot use it.
};

Fit fit_of_reduction(const Op& op) {
  const Value* axes = op.inputs[1].constant();
  if (axes == nullptr || axes->rank() > 1 || axes->size() == 0) return Fit::kNone;
  const int rank = op.inputs[0].shape().rank();
  const Dims list = axes->to_dims();
  if (list.size() == 1 && (list[0] == -1 || (rank > 1 && list[0] == rank - 1))) {
    return op.attrs["keep_dims"].as_bool() ? Fit::kTile : Fit::kFinal;
  }
  for (int i = 0; i < list.size(); ++i) {
    if (list[i] != i) return Fit::kNone;
  }
  return op.is("Sum") && list.size() == rank - 1 ? Fit::kFinal : Fit::kNone;
}

// Whether a Tile only repeats a last axis of size 1.
bool is_broadcast(const Op& op) {
  const Value* multiples = op.inputs[1].constant();
  const PartialShape& from = op.inputs[0].shape();
  if (multiples == nullptr || from.rank() < 1 || multiples->size() != from.rank()) return false;
  const Dims counts = multiples->to_dims();
  return from.dim(-1) == 1 && std::count(counts.begin(), counts.end() - 1, 1) == from.rank() - 1;
}

Fit fit_of(const Op& op, Role role) {
  switch (role) {
    case Role::kNone:
    case Role::kProduct:
    case Role::kView:
    case Role::kBatchNorm:
      return Fit::kNone;
    case Role::kSum:
    case Role::kMean:
      return fit_of_reduction(op);
    case Role::kBiasAddGrad:
      return Fit::kFinal;
    case Role::kTile:
      return is_broadcast(op) ? Fit::kTile : Fit::kNone;
    default:
      return Fit::kTile;
  }
}

// Whether `part` may be `whole`, or a column or a scalar beside it.
bool may_be_part(const PartialShape& part, const PartialShape& whole) {
  if (!part.is_fully_known() || !whole.is_fully_known()) return true;
  if (part == whole || part.num_elements() == 1) return true;
  return part.rank() == whole.rank() && part.dim(-1) == 1 &&
         part.slice(0, -1) == whole.slice(0, -1);
}

// The open groups may wait behind such an op without their inputs going cold.
bool is_light(const Op& op) {
  if (op.is_barrier()) return false;
  if (op.kind != Op::Kind::kKernel) return op.kind != Op::Kind::kFused;
  return !op.is_pure || op.is_memoized || op.is_view() || op.is("Split") || op.is("StridedSlice") ||
         std::ranges::all_of(op.dtypes, is_integer);
}

class Grouper {
 public:
  Grouper(Unit& unit, Region& region) : unit_(unit), region_(region) {}

  void run() {
    count_uses(region_);
    for (Op* op : std::exchange(region_.ops, {})) {
      const Role role = role_of(*op);
      const Fit fit = op->uses > 0 && !op->has_other_uses ? fit_of(*op, role) : Fit::kNone;
      if (fit != Fit::kNone) {
        const bool reduces = role == Role::kSum || role == Role::kMean || fit == Fit::kFinal;
        join(*op, reduces ? op->inputs[0].shape() : op->output().shape(), fit);
        continue;
      }
      if (!is_light(*op)) close_all();
      for (const Edge& input : op->inputs) close(group_of(input));
      region_.ops.push_back(op);
    }
    close_all();
    follow_replacements(region_);
  }

 private:
  struct Group {
    std::vector<Op*> members;  // Empty once it is closed or merged.
    PartialShape shape;
  };
  struct Place {
    Group* group;
    Fit fit;
  };

  // Null unless it is open.
  Group* group_of(const Edge& edge) const {
    const auto found = places_.find(edge.op);
    return found == places_.end() ? nullptr : found->second.group;
  }

  void join(Op& op, const PartialShape& shape, Fit fit) {
    for (const Edge& input : op.inputs) {
      if (group_of(input) != nullptr && places_[input.op].fit == Fit::kFinal) {
        close(group_of(input));
      }
    }
    // Those that cannot join are closed first, as are those that have no room.
    std::vector<Group*> sources;
    size_t size = 1;
    PartialShape whole = shape;
    const auto consider = [&](Group* group) {
      if (group == nullptr || std::ranges::count(sources, group) > 0) return true;
      const bool is_within = may_be_part(group->shape, whole);
      if (size + group->members.size() > kMostMembers) return false;
      if (!is_within && !(may_be_part(whole, group->shape) && whole.num_elements() > 1))
        return false;
      if (!is_within) whole = group->shape;
      size += group->members.size();
      sources.push_back(group);
      return true;
    };
    for (const Edge& input : op.inputs) {
      if (!consider(group_of(input))) close(group_of(input));
    }
    for (const Edge& input : op.inputs) consider(fellow_reader(op, input, shape));

    Group& group = groups_.emplace_back(Group{{}, whole});
    for (Group* source : sources) {
      for (Op* member : std::exchange(source->members, {})) {
        places_[group.members.emplace_back(member)].group = &group;
      }
    }
    places_[group.members.emplace_back(&op)] = {&group, fit};
  }

  // The open group that last read `input` in full, if `op` does too: then one pass serves both.
  Group* fellow_reader(Op& op, const Edge& input, const PartialShape& shape) {
    if (!shape.is_fully_known() || input.shape() != shape) return nullptr;
    Group* group = group_of({std::exchange(last_readers_[input.op], &op)});
    return group != nullptr && group->shape == shape ? group : nullptr;
  }

  void close(Group* group) {
    if (group == nullptr || group->members.empty()) return;
    const std::vector<Op*> members = std::exchange(group->members, {});
    for (const Op* member : members) places_.erase(member);
    region_.ops.push_back(members.size() == 1 ? members[0]
                                              : &outline(unit_, Fusion::Kind::kMap, members));
  }

  void close_all() {
    for (Group& group : groups_) close(&group);
    groups_.clear();
  }

  Unit& unit_;
  Region& region_;
  std::deque<Group> groups_;
  std::unordered_map<const Op*, Place> places_;  // Of the members of open groups.
  std::unordered_map<const Op*, Op*> last_readers_;
};

}  // namespace

void fuse_maps(Unit& unit) {
  for_each_region(unit.root, [&](Region& region) { Grouper(unit, region).run(); });
}

}  // namespace brook::compile
