#pragma once

// Inlining gives each call its own copy of the function, so a few small functions can stand for any
// number of nodes, each of any size. Whatever inlines a file's calls checks here first.

#include <span>

#include "graph/graph.h"

namespace brook {

// Throws kResourceExhausted if the copies for all the calls in and below `nodes` would take more
// than 1 GB. Reads each function that they call, once.
void check_expansion(std::span<Node* const> nodes);

}  // namespace brook
