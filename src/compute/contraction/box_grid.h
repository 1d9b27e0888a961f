#pragma once

// The boxes of a contraction, in the order in which they are run.

#include <cstdint>

#include "compute/contraction/cost.h"

namespace brook::compute::contraction {

// One box. The last along an axis may be short; `shape` has a bit for each axis where it is.
struct Box {
  Offsets origin;
  int shape = 0;
  int64_t constant = 0;  // Its index among the distinct boxes of the constant operand.
};

// Tasks are independent of each other. A task is a sequence of steps, each one box.
class BoxGrid {
 public:
  BoxGrid(const Scheme& scheme, const Blocking& blocking);

  int64_t tasks() const { return tasks_.count; }
  int64_t steps() const { return steps_.count; }
  // So many steps in a row have the same terms, and different outputs.
  int64_t steps_across() const { return steps_across_; }
  Box task(int64_t index) const { return tasks_.at(index, {}); }
  Box step(const Box& task, int64_t index) const { return steps_.at(index, task); }

  // The boxes that differ in the constant operand, if there is one.
  int64_t constant_boxes() const { return constants_.count; }
  Box constant_box(int64_t index) const { return constants_.at(index, {}); }

  int shapes() const { return 1 << short_axes_.size(); }
  Axes axes_of(int shape) const;
  // The bits of a shape that matter to the tensor `side`.
  int shape_bits(Side side) const;
  // Whether the first elements of all boxes are a multiple of `unit` apart in the result.
  bool is_aligned(int64_t unit) const;

 private:
  struct Loop {
    Axis step;
    int last_shape = 0;
    int64_t constant = 0;
  };
  struct Nest {
    SmallVector<Loop, 4> loops;
    int64_t count = 1;

    void add(const Loop& loop) {
      loops.push_back(loop);
      count *= loop.step.extent;
    }
    Box at(int64_t index, Box box) const {
      for (const Loop& loop : loops) {
        const int64_t digit = index % loop.step.extent;
        index /= loop.step.extent;
        box.origin = moved(box.origin, loop.step, digit);
        box.constant += digit * loop.constant;
        if (digit + 1 == loop.step.extent) box.shape |= loop.last_shape;
      }
      return box;
    }
  };
  struct ShortAxis {
    int index;
    int64_t extent;
  };

  void add_loop(Nest& nest, const Scheme& scheme, int index);

  Axes box_;
  SmallVector<ShortAxis, 4> short_axes_;
  Nest tasks_;
  Nest steps_;
  Nest constants_;
  int64_t steps_across_ = 1;
};

}  // namespace brook::compute::contraction
