#pragma once

// When a tensor of TensorFlow 1's control flow is alive.

#include <span>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"

namespace brook::autodiff {

// Holds when a Switch on `predicate` sends its value to output `branch`.
struct Condition {
  Output predicate;
  int branch = 0;
  bool operator==(const Condition&) const = default;
};

// All that must hold for a tensor to be alive, within one iteration of its frame. The predicate of
// each condition is alive if those before it hold.
using Guard = std::vector<Condition>;

// Works out the guards of one graph on demand, without recursion.
class Liveness {
 public:
  explicit Liveness(const Graph& graph);

  // Whether the graph has any Switch. If not, all guards are empty and there are no frames.
  bool has_switches() const { return has_switches_; }
  const Guard& of(Node& node);
  Guard of(Output output);

 private:
  Guard known(Output output) const;
  Guard combine(const Node& node) const;

  bool has_switches_;
  std::unordered_map<const Node*, Guard> guards_;
};

// Passes `x` through a Switch for each condition, so that it is dead unless all hold. The sides of
// a Merge should both pass through the guard around them, which `Liveness` then knows to be the
// Merge's.
Tensor guarded(Tensor x, std::span<const Condition> guard);

// Whether `node` is the op `name` or its "Ref" form, and has no fault.
bool is_op(const Node& node, std::string_view name);
// Whether `node` is the Switch that decides on a frame's next iteration.
bool is_loop_switch(const Node& node);
// Whether `node` is the Merge of a frame's variable.
bool is_loop_merge(const Node& node);
// The Enter of such a Merge; null if it has none.
Node* enter_of(const Node& merge);
// The Merge of the variable that an Exit gives. Throws kUnimplemented if there is none.
Node& merge_of(const Node& exit);

// The tensor that `output` merely passes on, through Identity ops and into a frame's body.
Output passed_on_by(Output output);

}  // namespace brook::autodiff
