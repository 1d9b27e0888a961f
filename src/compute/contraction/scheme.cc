#include "compute/contraction/scheme.h"

#include <algorithm>

namespace brook::compute::contraction {
namespace {

// Hands out the strides of a dense buffer for the tensor `side`, fastest first.
class BufferLayout {
 public:
  BufferLayout(Axes& axes, Side side) : axes_(axes), side_(side), placed_(axes.size(), false) {}

  void place(int i) {
    if (placed_[i] || axes_[i].*side_ == 0) return;
    placed_[i] = true;
    axes_[i].*side_ = size_;
    size_ *= axes_[i].extent;
  }

  // Pads long rows to an odd number of lines, which aligns them and spreads them over the sets of a
  // cache.
  void pad(int line) {
    if (size_ > 4 * line) size_ = (ceil_div(size_, line) | 1) * line;
  }

  void place_sums() {
    for (int i = 0; i < axes_.size(); ++i) {
      if (axes_[i].c == 0) place(i);
    }
  }

  // In the order of the tensor's own strides, so that a copy moves the longest runs.
  void place_the_rest(const Axes& original) {
    for (int i : order_by(original, side_)) place(i);
  }

 private:
  Axes& axes_;
  Side side_;
  SmallVector<bool, 32> placed_;
  int64_t size_ = 1;
};

}  // namespace

Groups Scheme::group(const Axes& box) const {
  Groups groups;
  for (int i = 0; i < box.size(); ++i) {
    const Axis& axis = box[i];
    if (axis.extent == 1) continue;
    Axes& home = i < lane_axes ? groups.lanes
                 : axis.c == 0 ? groups.sums
                 : axis.b == 0 ? groups.rows
                 : axis.a == 0 ? groups.columns
                               : groups.batches;
    home.push_back(axis);
  }
  return groups;
}

Axes Scheme::through_buffers(const Axes& box) const {
  Axes result = box;
  for (const auto& [side, is_buffered] :
       {std::pair(&Axis::a, pack_a), std::pair(&Axis::b, pack_b), std::pair(&Axis::c, buffer_c)}) {
    if (!is_buffered) continue;
    BufferLayout layout(result, side);
    const bool has_lanes = box[0].*side != 0;
    for (int i = 0; i < lane_axes; ++i) layout.place(i);
    layout.pad(64 / real_bytes());
    // Broadcasts go through `a` a few rows at a time, so each row is kept together.
    if (side != &Axis::c && (has_lanes || along == LanesAlong::kColumns)) {
      layout.place_sums();
      if (!has_lanes) layout.pad(64 / real_bytes());
    }
    layout.place_the_rest(box);
  }
  return result;
}

Line Scheme::line(const Axes& box) const {
  const bool checks_a = along != LanesAlong::kColumns && !pack_a;
  Line line;
  for (int i = 0; i < lane_axes; ++i) {
    const Axis& axis = box[i];
    if (axis.extent == 1) continue;
    if ((!pack_b && axis.b != line.length) || (checks_a && axis.a != line.length)) break;
    if (line.run_axes == line.axes &&
        (buffer_c || (axis.c == line.run && (!has_bias || axis.bias == line.run)))) {
      line.run *= axis.extent;
      ++line.run_axes;
    } else if (line.run < lanes() && 2 * line.run != lanes()) {
      break;  // A vector would be stored in more than two runs.
    }
    line.length *= axis.extent;
    ++line.axes;
  }
  return line;
}

TileShape Scheme::broadcast_tile(int64_t rows, int64_t strips) const {
  TileShape best = {};
  double least = 0;
  // Each tile loads its rows and its strips. Strips come from the second cache, and so weigh more,
  // except where they are whole lines, which the kernels prefetch.
  const double strip_weight = lanes() * real_bytes() == 64 ? 1 : 4;
  for (int width = 1; width <= kMaxStrips; ++width) {
    const int height = broadcast->max_rows[width - 1];
    if (height == 0) break;
    const auto down = static_cast<double>(ceil_div(rows, height));
    const auto across = static_cast<double>(ceil_div(strips, width));
    const double loads = rows * across + strip_weight * strips * down + 2 * down * across;
    if (width > 1 && loads >= least) continue;
    least = loads;
    best = {height, width};
  }
  return best;
}

std::string describe(const Scheme& scheme, const Axes& box) {
  const auto sizes = [](const Axes& axes) {
    const Sizes n(axes);
    std::string text;
    for (const double size : {n.batches, n.rows, n.columns, n.sums}) {
      text += (text.empty() ? "" : "x") + std::to_string(static_cast<int64_t>(size));
    }
    return text;
  };
  std::string text = scheme.along == LanesAlong::kColumns ? "blocked"
                     : scheme.along == LanesAlong::kBatch ? "across the batch"
                                                          : "dots";
  text += ": BxMxNxK " + sizes(scheme.axes);
  if (!(box == scheme.axes)) text += " in boxes of " + sizes(box);
  const std::string a = scheme.swapped ? ", right" : ", left";
  const std::string b = scheme.swapped ? ", left" : ", right";
  if (scheme.pack_a) text += a + " packed";
  if (scheme.pack_b || scheme.panels) {
    text += b + (scheme.pack_b ? " packed" : "") + (scheme.panels ? " in panels" : "");
  }
  return scheme.buffer_c ? text + ", result buffered" : text;
}

double adjacent_terms(const Axes& box) {
  double run = 1;
  for (const Axis& x : box) {
    if (x.c == 0 && static_cast<double>(std::abs(x.a)) <= 2 * run)
      run *= static_cast<double>(x.extent);
  }
  return run;
}

Axes copy_axes(const Axes& from, const Axes& to, Side side) {
  Axes axes;
  for (int i = 0; i < from.size(); ++i) {
    if (from[i].*side != 0) axes.push_back({from[i].extent, from[i].*side, 0, to[i].*side});
  }
  return axes;
}

}  // namespace brook::compute::contraction
