#include "compute/contraction/kernel_cost.h"

#include <algorithm>
#include <cstdlib>

namespace brook::compute::contraction {
namespace {

// One step of a tile's innermost loop. Few sums wait on each other, unless there are so few steps
// that tiles overlap.
double step_cycles(double sums, double loads, double steps) {
  const double latency = std::clamp(steps / 6, 2.0, 4.0);
  return std::max({sums / 2, (loads + 2) / 2, (sums + loads + 4) / 4, latency});
}

// Storing one row of a strip, on average.
double store_cycles(const Scheme& scheme, const Line& line, double rows) {
  if (line.run % scheme.lanes() == 0) return 1;
  if (line.length == line.run && line.run > scheme.lanes()) return 1.4;
  const double split = std::min(1.0, static_cast<double>(scheme.lanes()) / line.run);
  return 1.4 + split * (line.length > line.run ? 2 : 1) * (3 + 30 / rows);
}

// How many lines, `stride_bytes` apart, the first cache holds with ease: strides of a large power
// of two use few of its sets.
double lines_that_stay(int64_t stride_bytes) {
  const int64_t power = stride_bytes == 0 ? 64 : stride_bytes & -stride_bytes;
  return 5.0 * 4096 / static_cast<double>(std::clamp<int64_t>(power, 64, 4096));
}

// The first axis of more than one index for which `belongs` holds, or one of no strides.
template <class Predicate>
Axis first_of(const Axes& box, Predicate belongs) {
  for (const Axis& x : box) {
    if (x.extent > 1 && belongs(x)) return x;
  }
  return {1, 0, 0, 0};
}

class BoxKernels {
 public:
  BoxKernels(const Scheme& scheme, const Axes& box, const Sizes& whole)
      : scheme_(scheme),
        box_(box),
        whole_(whole),
        n_(box),
        line_(scheme.line(box)),
        length_(static_cast<double>(volume(scheme.lanes_of(box)))),
        vectors_(length_ / line_.length * tiles_in(line_.length, scheme.lanes())),
        is_narrow_(line_.length < scheme.lanes()) {}

  double broadcast() const {
    if (scheme_.is_outer(n_, line_))
      return n_.batches * (25 + n_.rows * (6 + table() + 1.4 * vectors_));
    const TileShape tile = scheme_.broadcast_tile(static_cast<int64_t>(n_.rows),
                                                  is_narrow_ ? 1 : static_cast<int64_t>(vectors_));
    const double down = tiles_in(n_.rows, tile.rows);
    const double across = tiles_in(vectors_, tile.width);
    const double rows = n_.rows / down;
    const double width = vectors_ / across;
    const double step = step_cycles(rows * width, rows + width + is_narrow_, n_.sums) *
                        (1 + delay_of_a() + delay_of_b(tile));
    const double each = n_.sums * step + 20 + rows * width * store_cycles(scheme_, line_, rows);
    const bool is_folded = down * across <= kTilesToFold && n_.batches > 1;
    const double calls = is_folded ? 4 : 35 + 12 * std::min(down, across);
    return n_.batches * (calls + table() + down * across * each);
  }

  double listed_dots() const {
    const double dots = n_.batches * n_.rows * n_.columns;
    // A long list competes with the operands for the first cache.
    const double list = std::min(1.0, dots * sizeof(Dot) / (2 * kFirstCacheBytes));
    return 30 + dots * (3.5 + list + 1.3 * n_.sums / length_ * vectors_);
  }

  double paired() const {
    const bool is_batch = scheme_.along == LanesAlong::kBatch;
    const int side = is_batch && is_narrow_ ? 1 : scheme_.paired->max_side;
    const double down = tiles_in(n_.rows, side);
    const double across = tiles_in(n_.columns, side);
    const double rows = n_.rows / down;
    const double columns = n_.columns / across;
    const double steps = is_batch ? n_.sums : n_.sums / length_ * vectors_;
    // Both sides are loaded as vectors, which the second cache delivers slowly.
    const double term_bytes = is_batch ? kLineBytes : scheme_.lanes() * scheme_.real_bytes();
    const double reused = std::min(n_.rows, n_.columns) * steps * term_bytes;
    const double load = 0.6 + (is_batch ? 1.0 : 0.5) * std::min(1.0, reused / kFirstCacheBytes);
    // A lone row and column have kernels of their own, which take several vectors at once.
    const bool is_lone = whole_.rows * whole_.columns == 1 && !is_narrow_;
    const double step = is_lone ? 2
                                : std::max(step_cycles(rows * columns, rows + columns, steps),
                                           (rows + columns) * load);
    const double each = steps * step + (is_batch && is_lone ? 2 : 12) + rows + columns +
                        rows * columns * (is_batch ? store_cycles(scheme_, line_, rows) : 5);
    return is_batch ? table() + vectors_ * down * across * each
                    : n_.batches * (20 + down * across * each);
  }

 private:
  // For one pass over the strips, whose table may not stay in the first cache.
  double table() const { return vectors_ * std::min(1.5, vectors_ / 512); }

  Axis first_term() const {
    return first_of(box_, [](const Axis& x) { return x.c == 0; });
  }

  // The share by which a broadcast kernel is slowed if `b` is not in panels.
  double delay_of_b(const TileShape& tile) const {
    if (scheme_.panels || whole_.rows <= kMaxRows) return 0;
    const int bytes = scheme_.real_bytes();
    const int64_t stride =
        scheme_.pack_b ? static_cast<int64_t>(n_.columns) : std::abs(first_term().b);
    const double unaligned = !scheme_.pack_b && stride % scheme_.lanes() != 0 ? 0.04 : 0;
    if (stride <= int64_t{tile.width} * scheme_.lanes()) return unaligned;
    const double spill = std::min(1.0, n_.columns * n_.sums * bytes / (2 * kFirstCacheBytes));
    const bool is_crowded = !scheme_.pack_b && n_.sums > 3.2 * lines_that_stay(stride * bytes);
    return unaligned + 0.14 * spill * spill + (is_crowded ? 0.2 : 0);
  }

  // Likewise, if the lines of `a` that one tile touches do not stay in the first cache.
  double delay_of_a() const {
    if (scheme_.pack_a) return 0;
    const int bytes = scheme_.real_bytes();
    const double run = adjacent_terms(box_);
    if (run * bytes >= kLineBytes / 2) return 0;
    const Axis row = first_of(box_, [](const Axis& x) { return x.c != 0 && x.b == 0; });
    const double lines =
        std::clamp(std::abs(row.a) * bytes * std::min(n_.rows, 6.0) / kLineBytes, 1.0, 6.0);
    const double crowding =
        n_.sums / run * lines / lines_that_stay(std::abs(first_term().a) * bytes);
    return std::min(crowding * crowding, 1.0) * 0.2 * lines / run;
  }

  const Scheme& scheme_;
  const Axes& box_;
  const Sizes& whole_;
  Sizes n_;
  Line line_;
  double length_;  // Of all the lanes' axes.
  double vectors_;
  bool is_narrow_;
};

}  // namespace

double kernel_cycles(const Scheme& scheme, const Axes& box, const Sizes& whole) {
  const BoxKernels kernels(scheme, box, whole);
  if (scheme.along == LanesAlong::kColumns) return kernels.broadcast();
  return scheme.lists_dots ? kernels.listed_dots() : kernels.paired();
}

}  // namespace brook::compute::contraction
