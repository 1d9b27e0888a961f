#pragma once

#include <cstdint>
#include <vector>

#include "compute/contraction/axes.h"

namespace brook::compute::contraction {

// The offset in bytes of some byte in each cache line of a box of the tensor `side`, in the order
// of memory, as a Lookahead takes them. Only the first if they are many, and none if they are too
// far apart.
std::vector<int32_t> lines_of(const Axes& box, Side side, int element_bytes);

}  // namespace brook::compute::contraction
