#pragma once

// Finding a cheap order in which to contract many operands.

#include "compute/einsum/tree.h"

namespace brook::compute {

inline constexpr int kMaxExactOperands = 14;

// The order with the fewest operations, for up to kMaxExactOperands. For more, the best of several
// greedy orders, each improved piece by piece. The result depends on the network alone.
Tree search_order(const Network& network);

// Always multiplies the pair that most shrinks the network. Trial 0 does just that; the others
// weigh sizes differently and add seeded noise.
Tree greedy_order(const Network& network, int trial);

// Gives the best order to the part of `tree` that starts at `top` and reaches down to at most
// `width` nodes. Returns whether that saved anything.
bool reorder_exactly(const Network& network, Tree& tree, int top, int width);

}  // namespace brook::compute
