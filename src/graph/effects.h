#pragma once

#include "graph/function.h"

namespace brook {

// What running a node does besides computing its outputs. Each level may also do all before it.
enum class Effect {
  kNone,
  kDraws,   // Advances a random stream of its own, which no other node can observe.
  kReads,   // Reads variables.
  kActs,    // Changes state other than variables, or the outside world.
  kWrites,  // Writes variables.
};

// For a call, loop or branch, the strongest effect of any node inside it.
Effect effect_of(const Node& node);
Effect effect_of(const GraphFunction& function);

}  // namespace brook
