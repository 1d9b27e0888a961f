#pragma once

#include <cstdint>

#include "graph/function.h"

namespace brook {

// Inlining gives each call its own copy of the function, so a few small functions can stand for any
// number of nodes. This many take about 2 GB.
inline constexpr int64_t kMostInlinedNodes = 3'000'000;

// Throws kResourceExhausted if `function` has more nodes than that once all its calls are inlined.
// Reads every function that it calls, once.
void check_expansion(const GraphFunction& function);

}  // namespace brook
