#pragma once

// Estimates of cycles, by which the planner chooses. They follow from shapes and the instruction
// set alone, never from timing.

#include <array>

#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {

// With no more uses of each element, long runs are best left to the processor's own prefetcher.
inline constexpr double kUsesToLookAhead = 12;

// The axes besides the summed ones that one task goes through, so that each box of one operand
// serves all the boxes of the other: `a` for the columns, and `b` for the rows.
enum class Span { kNothing, kColumns, kRows };

// How the space of all indices is cut into equal boxes, each a range of every axis.
struct Blocking {
  Axes box;  // The scheme's axes, with the extents of a box.
  Span span = Span::kNothing;
  Side kept = &Axis::b;  // Consecutive tasks use the same box of this operand.
  // Whether the next box of `a`, and that of `b`, is fetched during this one.
  std::array<bool, 2> looks_ahead = {};
  double cycles = 0;  // Of the busiest thread.
};

class CostModel {
 public:
  explicit CostModel(const Scheme& scheme);

  // Of the kernels and copies, as if memory were free and all were one box.
  double rough_cycles() const;
  // Sets all but the box and the span.
  void estimate(Blocking& blocking, int threads) const;
  // 1 if the box's tables and buffers are small enough; otherwise about how many times too large.
  double excess(const Blocking& blocking, int threads) const;

  const Scheme& scheme() const { return scheme_; }

 private:
  struct Tensor {
    Side side;
    AxisOrder order;
    double elements = 1;
    bool is_copied = false;  // At each run, to or from a buffer.
    double copy_cycles = 0;  // For each element.
  };
  struct Runs;
  struct Counts;
  // The cycles for one pass over all of a tensor.
  struct Traffic {
    double first;
    double again;
    double ahead;  // The share that is fetched during the box before.
  };

  Counts count_boxes(const Axes& box) const;
  Runs runs_of(const Tensor& tensor, const Axes& box, double bytes) const;
  Traffic traffic(const Tensor& tensor, const Axes& box, const Sizes& n, int threads) const;

  const Scheme& scheme_;
  Sizes whole_;
  std::array<Tensor, 3> tensors_;  // a, b and c.
  double total_bytes_ = 0;
  double cache_bytes_;  // The part of the second cache that one buffer may take.
};

}  // namespace brook::compute::contraction
