#pragma once

// The copy that packs a box of an operand into a buffer, or unpacks a buffer into the result.
// Unlike `copy_strided` it is planned once, into tables, and then runs many times on one thread.

#include <cstdint>
#include <vector>

#include "compute/contraction/axes.h"

namespace brook::compute::contraction {

// Axes have their stride in the source in `a`, and their stride in the target in `c`.
class BoxCopy {
 public:
  enum class Kind {
    kRuns,       // Both sides are contiguous along the same axes.
    kTranspose,  // Each side is contiguous along other axes.
    kSplit,      // Contiguous pairs or triples go to as many runs.
    kMerge,      // The reverse.
    kElements,   // Neither, or too briefly for a vector.
  };

  struct Move {
    int64_t from;
    int64_t to;
  };

  // A kernel copies one run, block or element for each of `moves`, at each step of `sweep`.
  struct Tables {
    int64_t run = 1;
    std::vector<int64_t> sources;  // Of a block: the source of each element of the target's run.
    std::vector<int64_t> targets;  // The target of each element of the source's run.
    std::vector<Move> moves;
    Axis parts;  // Of a split or a merge: the axis along a pair or a triple.
    Axis sweep;
    bool follows_target = false;
  };
  using Kernel = void (*)(const Tables&, const void* from, void* to);

  BoxCopy() = default;
  // Memory is visited in the order of the side that is not in the caches: `far`.
  BoxCopy(const Axes& axes, int element_bytes, Side far);

  // Copies `run` adjacent elements for each of `moves`, at each index of `axes`.
  BoxCopy(const Axes& axes, int element_bytes, int64_t run, std::vector<Move> moves);

  void run(const void* from, void* to) const;

  // An estimate for one element, on vectors of `lanes`, with both sides in the caches.
  static double cycles_each(const Axes& axes, int element_bytes, int lanes);

 private:
  Kernel kernel_ = nullptr;
  Tables tables_;
  Axes outer_;
  int element_bytes_ = 0;
};

// A transposition reads this many bytes at a time from each of its sources.
inline constexpr int kTransposeBytes = 16;

// The kernel with the widest vectors that `run` contiguous elements fill.
BoxCopy::Kernel copy_kernel(BoxCopy::Kind kind, int element_bytes, int64_t run);

}  // namespace brook::compute::contraction
