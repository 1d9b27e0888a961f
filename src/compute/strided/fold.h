#pragma once

// The inner two loops of a reduction.

#include <cstdint>

#include "compute/reduce.h"
#include "compute/strided/loops.h"

namespace brook::compute {

struct Folder {
  // At each point of the two loops, whose strides are in elements: `to = to OP from`.
  void (*fold)(const void* from, void* to, const Loop& outer, const Loop& inner);
  // Sets `count` adjacent elements to the identity of OP.
  void (*clear)(void* to, int64_t count);
};

// `reduction` is not kMean, `dtype` is not a half type, and complex numbers are only multiplied.
// Throws kUnimplemented for a reduction that `dtype` lacks.
Folder folder_for(Reduction reduction, DType dtype);

}  // namespace brook::compute
