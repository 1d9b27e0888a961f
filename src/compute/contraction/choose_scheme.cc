// Lists the schemes that could run a contraction, and picks one by an estimate of its cycles. The
// estimate is of a core that does two loads and two multiply-adds a cycle. It leaves out main
// memory, which each scheme reads and writes about once.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "compute/contraction/box_copy.h"
#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {
namespace {

constexpr double kFirstCacheBytes = 32 << 10;
constexpr double kSecondCacheBytes = 512 << 10;

double tiles_in(double count, int side) { return std::ceil(count / side); }

// One step of a tile's innermost loop. Few sums wait on each other, unless there are so few steps
// that tiles overlap.
double step_cycles(double sums, double loads, double steps) {
  return std::max({sums / 2, (loads + 2) / 2, (sums + loads + 4) / 3.4, steps > 16 ? 4.0 : 2.0});
}

// Storing one row of a strip, on average.
double store_cycles(const Scheme& scheme, const Line& line, double rows) {
  if (line.run % scheme.lanes() == 0) return 1;
  const double split = std::min(1.0, static_cast<double>(scheme.lanes()) / line.run);
  return 1.5 + split * (line.length > line.run ? 2 : 1) * (2 + 25 / rows);
}

double kernel_cycles(const Scheme& scheme, const Sizes& n, const Axes& lanes) {
  const Line line = scheme.line(lanes);
  const bool is_narrow = line.length < scheme.lanes();
  const int64_t strips = volume(lanes) / line.length * ceil_div(line.length, scheme.lanes());
  const auto vectors = static_cast<double>(strips);
  if (scheme.along == LanesAlong::kColumns) {
    const TileShape tile = is_narrow ? TileShape{kMaxRows, 1}
                                     : scheme.broadcast_tile(static_cast<int64_t>(n.rows), strips);
    const double down = tiles_in(n.rows, tile.rows);
    const double across = tiles_in(vectors, tile.width);
    const double rows = n.rows / down;
    const double width = vectors / across;
    const double each = n.sums * step_cycles(rows * width, rows + width + is_narrow, n.sums) + 12 +
                        rows + rows * width * store_cycles(scheme, line, rows);
    return n.batches * (30 + down * across * each);
  }
  const bool is_batch = scheme.along == LanesAlong::kBatch;
  const int side = is_batch && is_narrow ? 1 : scheme.paired->max_side;
  const double down = tiles_in(n.rows, side);
  const double across = tiles_in(n.columns, side);
  const double rows = n.rows / down;
  const double columns = n.columns / across;
  const double steps = is_batch ? n.sums : n.sums / volume(lanes) * vectors;
  // Both sides are loaded as vectors, which the second cache delivers slowly.
  const double step = std::max(step_cycles(rows * columns, rows + columns, steps),
                               (rows + columns) * (steps > 32 ? 1.4 : 0.7));
  const double each = steps * step + 12 + rows + columns +
                      rows * columns * (is_batch ? store_cycles(scheme, line, rows) : 7);
  return is_batch ? vectors * down * across * each : n.batches * (30 + down * across * each);
}

double buffer_cycles(const Scheme& scheme, const Axes& copy, double repeats) {
  const auto elements = static_cast<double>(volume(copy));
  const bool is_far = elements * scheme.real_bytes() > kSecondCacheBytes;
  // No arithmetic overlaps a copy's waits for memory.
  const double each = BoxCopy::cycles_each(copy, scheme.real_bytes(), scheme.lanes()) +
                      (is_far ? 0.08 : 0.02) * scheme.real_bytes();
  return 60 + elements * each * repeats;
}

// The share by which the kernel is slowed if it reads `b` in place, again for each tile of rows.
double direct_b_penalty(const Scheme& scheme, const Sizes& n, const Groups& groups) {
  if (n.rows <= kMaxRows || n.columns * n.sums * scheme.real_bytes() <= kFirstCacheBytes / 2) {
    return 0;
  }
  const bool is_compact =
      groups.sums.empty() || std::abs(groups.sums[0].b) * scheme.real_bytes() < 1024;
  return is_compact ? 0.04 : 0.25;
}

double estimate(const Scheme& scheme, const Sizes& n) {
  const Axes buffered = scheme.through_buffers(scheme.axes);
  const Groups groups = scheme.group(buffered);
  double cycles = kernel_cycles(scheme, n, groups.lanes);
  if (scheme.along == LanesAlong::kColumns && !scheme.pack_b) {
    cycles *= 1 + direct_b_penalty(scheme, n, groups);
  }
  if (scheme.pack_a && !scheme.constant_a) {
    cycles +=
        buffer_cycles(scheme, copy_axes(scheme.axes, buffered, &Axis::a), 1 + n.columns / 2048);
  }
  if (scheme.pack_b && !scheme.constant_b) {
    cycles += buffer_cycles(scheme, copy_axes(scheme.axes, buffered, &Axis::b), 1 + n.rows / 2048);
  }
  if (!scheme.buffer_c) return cycles;
  const bool is_scalar = scheme.has_bias || scheme.dtype != scheme.real;
  if (is_scalar) return cycles + 3 * n.batches * n.rows * n.columns;
  return cycles + buffer_cycles(scheme, copy_axes(buffered, scheme.axes, &Axis::c), 1);
}

// How many of the first `count` axes are contiguous in `side`.
int contiguous_axes(const Axes& axes, int count, Side side) {
  int64_t length = 1;
  int i = 0;
  while (i < count && axes[i].*side == length) length *= axes[i++].extent;
  return i;
}

// The kernels add a bias only along the lanes.
bool can_store_directly(const Scheme& scheme) {
  if (scheme.dtype != scheme.real || scheme.splits_sum || scheme.axes[0].c != 1) return false;
  if (!scheme.has_bias) return true;
  return scheme.axes[0].bias == 1 &&
         std::all_of(scheme.axes.begin() + scheme.lane_axes, scheme.axes.end(),
                     [](const Axis& x) { return x.bias == 0; });
}

// Broadcasts can read any layout. It pays to pack only where a tile would touch a new cache line at
// each of many terms, and those lines are far away or are wanted by many tiles.
bool should_pack_broadcast_side(const Scheme& scheme, const Sizes& n) {
  Axes sums = select(scheme.axes, [](const Axis& x) { return x.c == 0 && x.a != 0; });
  sort_by(sums, &Axis::a);
  double lines = 1;  // Far apart, in one row.
  double run = 1;
  for (const Axis& x : sums) (std::abs(x.a) <= 2 * run ? run : lines) *= x.extent;
  if (run * scheme.real_bytes() >= 64 || lines <= 16) return false;
  const double bytes = n.rows * n.sums * scheme.real_bytes();
  if (n.rows <= 2 * kMaxRows && n.columns < 128) return false;
  return bytes > kSecondCacheBytes || (bytes > kFirstCacheBytes && n.columns >= 64);
}

class Chooser {
 public:
  // Tries the lanes along the axes for which `is_lane` holds, in the order of each tensor.
  template <class Predicate>
  void try_lanes(Scheme scheme, const Axes& axes, LanesAlong along, Predicate is_lane) {
    Axes lanes = select(axes, is_lane);
    if (lanes.empty()) return;
    scheme.along = along;
    scheme.lane_axes = lanes.size();
    const Sizes n(axes);
    const Axes others = in_table_order(select(axes, std::not_fn(is_lane)), along, n);
    scheme.is_large =
        along == LanesAlong::kColumns && n.rows >= 192 && n.columns >= 192 && n.sums >= 64;
    Axes tried;
    for (Side leader : {&Axis::c, &Axis::b, &Axis::a}) {
      if (lanes[0].*leader == 0) continue;
      sort_by(lanes, leader);
      if (lanes == tried) continue;
      scheme.axes = tried = lanes;
      scheme.axes.append(others);
      try_buffers(scheme, n);
    }
  }

  std::optional<Scheme> best;

 private:
  // Each group follows the larger of the tensors that have it, which has the more to lose.
  static Axes in_table_order(const Axes& axes, LanesAlong along, const Sizes& n) {
    Axes result;
    const auto add = [&](Side leader, auto belongs) {
      Axes group = select(axes, belongs);
      sort_by(group, leader);
      result.append(group);
    };
    const Side larger = n.rows > n.columns ? &Axis::a : &Axis::b;
    const bool a_leads = along == LanesAlong::kColumns && n.rows > kMaxRows;
    add(a_leads ? &Axis::a : larger, [](const Axis& x) { return x.c == 0; });
    add(n.sums > n.columns ? &Axis::a : &Axis::c, [](const Axis& x) { return x.c && !x.b; });
    add(n.sums > n.rows ? &Axis::b : &Axis::c, [](const Axis& x) { return x.c && x.b && !x.a; });
    add(n.sums > std::min(n.rows, n.columns) ? larger : &Axis::c,
        [](const Axis& x) { return x.c && x.b && x.a; });
    return result;
  }

  void try_buffers(Scheme& scheme, const Sizes& n) {
    // A tensor that holds the lanes is used in place only if they start contiguous in it. If all
    // the lanes are, a buffer could only make `b` more compact.
    const auto contiguous = [&](Side side) {
      return is_half(scheme.dtype) ? 0 : contiguous_axes(scheme.axes, scheme.lane_axes, side);
    };
    const auto choices = [&](int count) { return std::pair(count == 0, count < scheme.lane_axes); };
    std::pair<bool, bool> a = choices(contiguous(&Axis::a));
    std::pair<bool, bool> b = choices(contiguous(&Axis::b));
    const std::pair<bool, bool> c = choices(can_store_directly(scheme) ? contiguous(&Axis::c) : 0);
    if (scheme.along == LanesAlong::kColumns) {
      a.first = a.second = is_half(scheme.dtype) || should_pack_broadcast_side(scheme, n);
      b.second = b.second || n.rows > kMaxRows || scheme.constant_b;
    }
    for (int pack_a = a.first; pack_a <= a.second; ++pack_a) {
      for (int pack_b = b.second; pack_b >= b.first; --pack_b) {
        for (int buffer_c = c.first; buffer_c <= c.second; ++buffer_c) {
          scheme.pack_a = pack_a;
          scheme.pack_b = pack_b;
          scheme.buffer_c = buffer_c;
          scheme.cycles = estimate(scheme, n);
          if (!best || scheme.cycles < best->cycles) best = scheme;
        }
      }
    }
  }
};

Axes with_complex_parts(Axes axes) {
  for (Axis& x : axes) x = {x.extent, 2 * x.a, 2 * x.b, kPartsOfProduct * x.c, x.bias};
  axes.push_back({2, 1, 0, kPartOfA});
  axes.push_back({2, 0, 1, kPartOfB});
  return axes;
}

bool has_few_outputs(const Sizes& n) {
  const double longer = std::max(n.rows, n.columns);
  return longer <= 256 && n.batches < 8 && n.sums >= std::max(2048.0, 16 * longer);
}

}  // namespace

std::optional<Scheme> choose_scheme(const Contraction& problem, bool has_bias) {
  Axes axes = is_complex(problem.dtype) ? with_complex_parts(problem.axes) : problem.axes;
  const DType real = arithmetic_dtype(real_dtype(problem.dtype));
  Scheme scheme = {.dtype = problem.dtype,
                   .real = real,
                   .broadcast = &broadcast_kernels(real),
                   .paired = &paired_kernels(real),
                   .has_bias = has_bias,
                   .constant_b = problem.constant_b,
                   .splits_sum = has_few_outputs(Sizes(axes))};
  const auto is_column = [](const Axis& x) { return x.c && x.b && !x.a; };
  const auto is_batch = [](const Axis& x) { return x.c && x.b && x.a; };
  const auto is_sum = [](const Axis& x) { return !x.c && x.b && x.a; };
  Chooser chooser;
  chooser.try_lanes(scheme, axes, LanesAlong::kColumns, is_column);
  chooser.try_lanes(scheme, axes, LanesAlong::kBatch, is_batch);
  chooser.try_lanes(scheme, axes, LanesAlong::kSum, is_sum);
  for (Axis& x : axes) std::swap(x.a, x.b);
  std::swap(scheme.constant_a, scheme.constant_b);
  scheme.swapped = true;
  chooser.try_lanes(scheme, axes, LanesAlong::kColumns, is_column);
  return chooser.best;
}

}  // namespace brook::compute::contraction
