// A gradient often clears an element of a list and only then reads the old list. In that order the
// list would be copied in every iteration.

#include <algorithm>
#include <functional>
#include <queue>
#include <span>
#include <string_view>
#include <utility>

#include "compile/passes.h"

namespace brook::compile {
namespace {

bool is_update(const Op* op) {
  constexpr std::string_view kUpdates[] = {
      "AddN",
      "TensorListConcatLists",
      "TensorListPopBack",
      "TensorListPushBack",
      "TensorListPushBackBatch",
      "TensorListResize",
      "TensorListScatterIntoExistingList",
      "TensorListSetItem",
  };
  return op->is_pure && !op->dtypes.empty() && op->dtypes[0] == DType::kVariant &&
         std::ranges::find(kUpdates, op->def->name) != std::end(kUpdates);
}

class Scheduler {
 public:
  explicit Scheduler(const Unit& unit) : places_(unit.ops.size()), is_fixed_(unit.ops.size()) {}

  void run(Region& region) {
    for (const Edge& edge : region.required) is_fixed_[edge.op->id] = true;
    for (const Edge& edge : region.targets) is_fixed_[edge.op->id] = true;
    for (Op* op : region.ops) {
      for (Region* inner : op->regions) run(*inner);
    }
    const auto test = std::ranges::find(region.ops, Op::Kind::kLoopTest, &Op::kind);
    reorder({region.ops.begin(), test});
    if (test != region.ops.end()) reorder({test + 1, region.ops.end()});
  }

 private:
  // An op that is not pure, or on which another has a control dependency, stays behind every other
  // such op, and ahead of all that followed it.
  bool is_fixed(const Op& op) const {
    return is_fixed_[op.id] || !(op.is_pure || op.kind == Op::Kind::kConstant);
  }

  // Of the ops whose inputs are ready, takes the earliest, but an update only if there is no other.
  void reorder(std::span<Op*> ops) {
    if (std::ranges::none_of(ops, is_update)) return;
    const std::vector<Op*> before(ops.begin(), ops.end());
    const int count = static_cast<int>(before.size());
    std::vector<std::vector<int>> users(count);
    std::vector<int> waits(count);
    const auto order = [&](int first, int second) {
      users[first].push_back(second);
      ++waits[second];
    };
    for (int i = 0, last_fixed = -1; i < count; ++i) {
      for (const Edges* edges : {&before[i]->inputs, &before[i]->guards}) {
        for (const Edge& edge : *edges) {
          const int place = places_[edge.op->id];
          if (place < i && before[place] == edge.op) order(place, i);
        }
      }
      if (last_fixed >= 0) order(last_fixed, i);
      if (is_fixed(*before[i])) last_fixed = i;
      places_[before[i]->id] = i;
    }

    using Rank = std::pair<bool, int>;
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
    for (int i = 0; i < count; ++i) {
      if (waits[i] == 0) ready.emplace(is_update(before[i]), i);
    }
    for (Op*& place : ops) {
      const int next = ready.top().second;
      ready.pop();
      place = before[next];
      for (const int user : users[next]) {
        if (--waits[user] == 0) ready.emplace(is_update(before[user]), user);
      }
    }
  }

  std::vector<int> places_;  // By op id: where the op was among those being reordered.
  std::vector<bool> is_fixed_;
};

}  // namespace

void delay_updates(Unit& unit) { Scheduler(unit).run(unit.root); }

}  // namespace brook::compile
