#pragma once

// Lists of loops: how to simplify, order and walk them.

#include <cstdint>
#include <span>
#include <vector>

#include "compute/contraction.h"

namespace brook::compute::contraction {

using Axis = ContractionAxis;
using Axes = ContractionAxes;

// Names one of the three tensors, by its stride.
using Side = int64_t Axis::*;

// A place in each tensor.
struct Offsets {
  int64_t a = 0;
  int64_t b = 0;
  int64_t c = 0;
  int64_t bias = 0;
};

inline Offsets moved(const Offsets& at, const Axis& axis, int64_t steps) {
  return {at.a + steps * axis.a, at.b + steps * axis.b, at.c + steps * axis.c,
          at.bias + steps * axis.bias};
}

// The product of the extents.
int64_t volume(std::span<const Axis> axes);

// Drops axes of extent 1, and joins those that run on from each other in all three tensors.
Axes simplified(std::span<const Axis> axes);

// Puts the smallest strides in `side` first, and the axes that it lacks last. Stable.
void sort_by(Axes& axes, Side side);

// The indices of the axes that `side` has, smallest stride first.
using AxisOrder = SmallVector<int, 16>;
AxisOrder order_by(const Axes& axes, Side side);

// How many elements of `side` the axes reach, counting overlaps again.
int64_t footprint(const Axes& axes, Side side);

// Removes the first axis and returns it, or an axis of extent 1 if there is none.
Axis take_first(Axes& axes);

template <class Predicate>
Axes select(const Axes& axes, Predicate keep) {
  Axes kept;
  for (const Axis& axis : axes) {
    if (keep(axis)) kept.push_back(axis);
  }
  return kept;
}

// Counts through the indices of some axes, the first fastest. Keeps a reference to them.
class Odometer {
 public:
  explicit Odometer(std::span<const Axis> axes, int64_t start = 0)
      : axes_(axes), digits_(static_cast<int>(axes.size()), 0) {
    for (size_t i = 0; start != 0 && i < axes.size(); ++i) {
      digits_[i] = start % axes[i].extent;
      start /= axes[i].extent;
      move(axes[i], digits_[i]);
    }
  }

  const Offsets& operator*() const { return at_; }
  const Offsets* operator->() const { return &at_; }

  // The first index follows the last.
  void advance() {
    int64_t* digit = digits_.data();
    for (const Axis& axis : axes_) {
      if (++*digit < axis.extent) return move(axis, 1);
      *digit++ = 0;
      move(axis, 1 - axis.extent);
    }
  }

 private:
  void move(const Axis& axis, int64_t steps) { at_ = moved(at_, axis, steps); }

  std::span<const Axis> axes_;
  SmallVector<int64_t, 16> digits_;
  Offsets at_;
};

// `entry(offsets)` for each index of the axes, the first axis fastest.
template <class Entry>
auto tabulate(std::span<const Axis> axes, Entry entry) {
  std::vector<decltype(entry(Offsets()))> table(volume(axes));
  const Axis first = axes.empty() ? Axis{1, 0, 0, 0} : axes[0];
  Odometer at(axes.subspan(axes.empty() ? 0 : 1));
  for (auto next = table.begin(); next != table.end(); at.advance()) {
    for (int64_t i = 0; i < first.extent; ++i) *next++ = entry(moved(*at, first, i));
  }
  return table;
}

}  // namespace brook::compute::contraction
