#include "compute/contraction/box_grid.h"

#include <algorithm>

namespace brook::compute::contraction {

BoxGrid::BoxGrid(const Scheme& scheme, const Blocking& blocking) : box_(blocking.box) {
  const Axes& axes = scheme.axes;
  if (axes == box_) return;
  const auto larger = [](const Axes& among, Side x, Side y) {
    return footprint(among, x) >= footprint(among, y) ? x : y;
  };
  // Boxes follow the largest tensor through memory.
  const Side operand = larger(axes, &Axis::a, &Axis::b);
  AxisOrder order = order_by(axes, larger(axes, operand, &Axis::c));
  for (int i = 0; i < axes.size(); ++i) {
    if (std::ranges::find(order, i) == order.end()) order.push_back(i);
  }
  const auto add_loops = [&](Nest& nest, auto belongs) {
    for (int i : order) {
      if (box_[i].extent < axes[i].extent && belongs(i)) add_loop(nest, scheme, i);
    }
  };
  const auto is_spanned = [&](int i) {
    if (blocking.span == Span::kColumns) return i < scheme.lane_axes;
    return blocking.span == Span::kRows && axes[i].c != 0 && axes[i].b == 0;
  };
  add_loops(steps_, is_spanned);
  steps_across_ = steps_.count;
  add_loops(steps_, [&](int i) { return axes[i].c == 0; });

  // The axes that the kept operand lacks go first.
  for (const bool is_lacking : {true, false}) {
    add_loops(tasks_, [&](int i) {
      return axes[i].c != 0 && !is_spanned(i) && (axes[i].*blocking.kept == 0) == is_lacking;
    });
  }
}

void BoxGrid::add_loop(Nest& nest, const Scheme& scheme, int index) {
  const Axis& whole = scheme.axes[index];
  const int64_t extent = box_[index].extent;
  const Offsets step = moved({}, whole, extent);
  Loop loop = {{ceil_div(whole.extent, extent), step.a, step.b, step.c, step.bias}};
  if (whole.extent % extent != 0) {
    loop.last_shape = shapes();
    short_axes_.push_back({index, whole.extent % extent});
  }
  if ((scheme.constant_a && whole.a != 0) || (scheme.constant_b && whole.b != 0)) {
    loop.constant = constants_.count;
    constants_.add(loop);
  }
  nest.add(loop);
}

Axes BoxGrid::axes_of(int shape) const {
  Axes axes = box_;
  for (int i = 0; i < short_axes_.size(); ++i) {
    if (shape >> i & 1) axes[short_axes_[i].index].extent = short_axes_[i].extent;
  }
  return axes;
}

int BoxGrid::shape_bits(Side side) const {
  int bits = 0;
  for (int i = 0; i < short_axes_.size(); ++i) {
    if (box_[short_axes_[i].index].*side != 0) bits |= 1 << i;
  }
  return bits;
}

bool BoxGrid::is_aligned(int64_t unit) const {
  const auto keeps_aligned = [unit](const Loop& loop) { return loop.step.c % unit == 0; };
  return std::ranges::all_of(tasks_.loops, keeps_aligned) &&
         std::ranges::all_of(steps_.loops, keeps_aligned);
}

}  // namespace brook::compute::contraction
