#pragma once

// Cache blocking. The space of all indices is cut into equal boxes, each a range of every axis.

#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {

// The most working memory of one run, with room for what the allocator adds.
inline constexpr int64_t kMaxScratchBytes = 26 << 20;

struct Blocking {
  Axes box;  // The scheme's axes, with the extents of a box.
  // A task goes through all the boxes of columns, so as to pack each box of `a` only once.
  bool spans_columns = false;
};

// A box whose buffers stay in the second cache, and that reads and writes memory in long runs.
// `threads` changes only the axes that are not summed, and so not the result.
Blocking choose_box(const Scheme& scheme, int threads);

}  // namespace brook::compute::contraction
