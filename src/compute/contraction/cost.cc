#include "compute/contraction/cost.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "compute/contraction/box_copy.h"
#include "compute/contraction/kernel_cost.h"

namespace brook::compute::contraction {
namespace {

constexpr double kCacheWayBytes = 64 << 10;  // Of the second cache.
constexpr double kThirdCacheBytes = 12 << 20;
// Limits on the tables of a box. That on terms also bounds the rounding error of a partial sum.
constexpr double kMaxTerms = 512;
constexpr double kMaxEntries = 2048;
constexpr double kMaxStripsInBox = 1024;
// Runs that may be read side by side before prefetchers lose track of them.
constexpr double kStreams = 8;
// To find a box, and to start on its copies and passes.
constexpr double kBoxCycles = 250;
// For a line of `c` that two threads write.
constexpr double kSharedLineCycles = 30;

// What it costs to fetch a run of adjacent lines.
struct Level {
  double line;
  double start;
};
constexpr Level kSecondCache = {1.5, 1};
constexpr Level kThirdCache = {4, 12};
constexpr Level kMemory = {10, 70};

enum Group { kSums, kRows, kColumns, kBatches, kGroups };
Group group_of(const Axis& x) {
  return x.c == 0 ? kSums : x.b == 0 ? kRows : x.a == 0 ? kColumns : kBatches;
}

}  // namespace

// How a box of a tensor lies in memory: in runs that leave no cache line out.
struct CostModel::Runs {
  double bytes = 0;                     // From one end of a run to the other.
  double count = 1;                     // Of elements in a run.
  double streak = 1;                    // Of those, how many are visited in order.
  double near[kGroups] = {1, 1, 1, 1};  // The indices of each group that lie in one stream.
  int64_t gaps = 0;                     // The bits of all the strides from one run to another.
};

struct CostModel::Counts {
  double along[kGroups] = {1, 1, 1, 1};
  double all = 1;
  double full = 1;  // As many whole boxes would take as long.
};

CostModel::CostModel(const Scheme& scheme)
    : scheme_(scheme),
      whole_(scheme.axes),
      tensors_{{{&Axis::a}, {&Axis::b}, {&Axis::c}}},
      // Cores with 64-byte vectors have a second cache of 1 MB or more; most others have 512 KB.
      cache_bytes_(scheme.lanes() * scheme.real_bytes() == 64 ? 576 << 10 : 288 << 10) {
  for (Tensor& tensor : tensors_) {
    tensor.order = order_by(scheme.axes, tensor.side);
    tensor.elements = static_cast<double>(footprint(scheme.axes, tensor.side));
    total_bytes_ += tensor.elements * scheme.stored_bytes;
  }
  auto& [a, b, c] = tensors_;
  a.is_copied = scheme.pack_a && !scheme.constant_a;
  b.is_copied = (scheme.pack_b || scheme.panels) && !scheme.constant_b;
  c.is_copied = scheme.buffer_c;
  if (!a.is_copied && !b.is_copied && !c.is_copied) return;

  const Axes buffered = scheme.through_buffers(scheme.axes);
  const auto copy_cycles = [&](const Axes& from, const Axes& to, Side side) {
    return BoxCopy::cycles_each(copy_axes(from, to, side), scheme.stored_bytes, scheme.lanes());
  };
  if (a.is_copied) a.copy_cycles = copy_cycles(scheme.axes, buffered, &Axis::a);
  if (b.is_copied && scheme.pack_b) b.copy_cycles = copy_cycles(scheme.axes, buffered, &Axis::b);
  if (b.is_copied && scheme.panels) b.copy_cycles += 2.0 / scheme.lanes();
  if (!c.is_copied) return;
  // A scalar loop stores the others, and takes four real sums at once for a complex number.
  const bool is_plain_copy = scheme.dtype == scheme.real && !scheme.has_bias;
  const double scalar = is_complex(scheme.dtype) ? 1 : 3;
  c.copy_cycles = is_plain_copy ? copy_cycles(buffered, scheme.axes, &Axis::c) : scalar;
}

double CostModel::rough_cycles() const {
  double cycles = kernel_cycles(scheme_, scheme_.axes, whole_);
  for (const Tensor& tensor : tensors_) {
    if (tensor.is_copied)
      cycles += 60 + tensor.elements * (tensor.copy_cycles + 0.02 * scheme_.real_bytes());
  }
  return cycles;
}

CostModel::Runs CostModel::runs_of(const Tensor& tensor, const Axes& box, double bytes) const {
  const Side side = tensor.side;
  const bool follows_memory = tensor.is_copied || scheme_.lists_dots;
  Runs runs;
  double in_group[kGroups] = {1, 1, 1, 1};
  bool is_in_order = true;
  for (const int i : tensor.order) {
    const Axis& x = box[i];
    const auto stride = static_cast<double>(std::abs(x.*side)) * bytes;
    if (x.extent == 1) continue;
    if (stride - runs.bytes >= kLineBytes) {
      runs.gaps |= std::abs(x.*side);
      continue;
    }
    // The axis is visited in order unless the loops inside its own go elsewhere in the meantime.
    const Group group = group_of(x);
    const bool is_outermost = group == kBatches && i >= scheme_.lane_axes;
    double inside = 1;
    for (int j = 0; j < box.size() && !follows_memory && group != kSums; ++j) {
      const bool is_inside = group_of(box[j]) == group ? j < i : is_outermost && box[j].*side != 0;
      if (is_inside) inside *= box[j].extent;
    }
    is_in_order &= inside <= (is_outermost ? runs.count : 4 * in_group[group]) || stride < 8;
    if (stride <= 4 * kLineBytes || runs.count == runs.near[kSums]) runs.near[group] *= x.extent;
    in_group[group] *= x.extent;
    runs.bytes = std::max(runs.bytes, bytes) + stride * (x.extent - 1);
    runs.count *= x.extent;
    if (is_in_order) runs.streak = runs.count;
  }
  return runs;
}

CostModel::Traffic CostModel::traffic(const Tensor& tensor, const Axes& box, const Sizes& n,
                                      int threads) const {
  const Side side = tensor.side;
  const bool is_prepacked = (side == &Axis::a && scheme_.constant_a && scheme_.pack_a) ||
                            (side == &Axis::b && scheme_.constant_b && scheme_.panels);
  const bool has_parts = side == &Axis::c && is_complex(scheme_.dtype);
  const double bytes = has_parts ? scheme_.real_bytes() / 2.0 : scheme_.stored_bytes;
  const auto held = static_cast<double>(footprint(box, side));
  const Runs runs = is_prepacked ? Runs{held * bytes, held, held} : runs_of(tensor, box, bytes);

  double lines = tensor.elements / runs.count * std::max(runs.bytes / kLineBytes + 0.5, 1.0);
  double starts = tensor.elements / runs.streak;
  if (!tensor.is_copied && !is_prepacked) {
    // A line that is left half used may be gone when the kernels come back to it.
    if (held * bytes > cache_bytes_) lines = std::max(lines, starts);
    // The loops inside the one that follows a run each make a stream of their own.
    const bool follows_sum = runs.count == runs.near[kSums];
    double streams = side == &Axis::c || follows_sum ? 1 : n.sums / runs.near[kSums];
    if (scheme_.along == LanesAlong::kBatch) {
      if (side != &Axis::b) streams *= n.rows / runs.near[kRows];
      if (side != &Axis::a) streams *= n.columns / runs.near[kColumns];
    }
    // Out-of-order execution hides most of the third cache's latency even so.
    const double lost = (total_bytes_ <= kThirdCacheBytes ? 0.2 : 1) *
                        (1 - std::sqrt(kStreams / std::max(streams, kStreams)));
    starts =
        std::max(starts, lost * lines * std::min(0.6, kLineBytes / (runs.near[kSums] * bytes)));
  }
  starts = std::min(starts, lines);

  const double size = tensor.elements * bytes;
  const double uses = side == &Axis::a ? whole_.columns : whole_.rows;
  const bool is_far = is_prepacked ? size >= 2 * cache_bytes_
                                   : size >= 4 * cache_bytes_ && total_bytes_ > kThirdCacheBytes;
  const bool looks_ahead =
      side != &Axis::c && is_far && (uses > kUsesToLookAhead || starts * 48 > lines);
  // Runs that are a large power of two apart crowd into a part of the cache.
  const double period =
      is_prepacked ? 0
                   : std::min(static_cast<double>(runs.gaps & -runs.gaps) * bytes, kCacheWayBytes);
  const double room = kMaxLookaheadBytes / std::max(1.0, period / std::max(runs.bytes, kLineBytes));
  const double ahead = looks_ahead ? std::min(1.0, room / (held * bytes)) : 0;
  const auto from = [&](double reach) {
    const Level level = size <= cache_bytes_        ? kSecondCache
                        : reach <= kThirdCacheBytes ? kThirdCache
                                                    : kMemory;
    return lines * (level.line + 2 * ahead) + starts * level.start * (1 - 0.7 * ahead);
  };
  // Threads fight over the lines of `c` that two boxes share.
  const double shared =
      side == &Axis::c && threads > 1 ? kSharedLineCycles * tensor.elements / runs.count : 0;
  return {from(size < 4 * cache_bytes_ ? size : total_bytes_) + shared,
          from(size * n.batches / whole_.batches), ahead};
}

CostModel::Counts CostModel::count_boxes(const Axes& box) const {
  Counts counts;
  for (int i = 0; i < box.size(); ++i) {
    if (box[i].extent == scheme_.axes[i].extent) continue;
    const auto whole = static_cast<double>(scheme_.axes[i].extent);
    const auto extent = static_cast<double>(box[i].extent);
    const double count = tiles_in(whole, extent);
    counts.along[group_of(box[i])] *= count;
    counts.all *= count;
    // A short last vector costs as much as a whole one.
    const double unit = i == 0 ? std::min<double>(extent, scheme_.lanes()) : 1;
    counts.full *= 0.9 * std::min(count, tiles_in(whole, unit) * unit / extent) + 0.1 * count;
  }
  return counts;
}

void CostModel::estimate(Blocking& blocking, int threads) const {
  const Axes& box = blocking.box;
  const Sizes n(box);
  const Counts counts = count_boxes(box);
  const auto [steps, down, across, deep] = counts.along;

  // Writing a buffer and reading it back cost more as the buffers outgrow each cache.
  const int bytes = scheme_.real_bytes();
  const double held[3] = {n.batches * n.rows * n.sums * bytes,
                          n.batches * n.columns * n.sums * bytes,
                          n.batches * n.rows * n.columns * bytes};
  double buffers = 0;
  for (int i = 0; i < 3; ++i) buffers += tensors_[i].is_copied ? held[i] : 0;
  const double spill =
      3 * buffers / (buffers + 2 * kFirstCacheBytes) + 4 * buffers / (buffers + 3 * cache_bytes_);

  // Copies wait for memory, while the kernels hide some of it.
  double waited = counts.all * kBoxCycles;
  double hidden = 0;
  double again[3];
  for (int i = 0; i < 3; ++i) {
    const Tensor& tensor = tensors_[i];
    const Traffic fetch = traffic(tensor, box, n, threads);
    const double copy =
        tensor.is_copied ? tensor.elements * (tensor.copy_cycles + spill * bytes / kLineBytes) : 0;
    const double exposed = tensor.is_copied ? 1 - fetch.ahead : 0;
    waited += copy + exposed * fetch.first;
    hidden += (1 - exposed) * fetch.first;
    again[i] = copy + fetch.again;
    if (i < 2) blocking.looks_ahead[i] = fetch.ahead > 0;
  }
  if (!scheme_.buffer_c && (blocking.span != Span::kNothing || held[2] > cache_bytes_)) {
    hidden += (steps - 1) * again[2];
  }

  // One operand's box can stay for the next task, if that has the same terms.
  const double passes[2] = {blocking.span == Span::kColumns ? 1 : across,
                            blocking.span == Span::kRows ? 1 : down};
  const double own_boxes[2] = {deep * down, deep * across};
  double saved[2] = {};
  for (int i = 0; i < 2; ++i) {
    const bool stays = steps == 1 && (tensors_[i].is_copied || held[i] <= cache_bytes_);
    saved[i] = stays ? std::max(0.0, passes[i] - std::max(1.0, threads / own_boxes[i])) : 0;
  }
  // The layer before left each thread its own rows. They stay its own if `a` is the one kept.
  const bool is_layer = threads > 1 && scheme_.constant_b && passes[0] > 1;
  const double exchange =
      is_layer ? tensors_[0].elements * bytes / kLineBytes * kSharedLineCycles / 2 : 0;
  const double spared = deep * passes[1] >= threads ? exchange : 0;
  const int kept = saved[0] * again[0] + spared > saved[1] * again[1] ? 0 : 1;
  blocking.kept = tensors_[kept].side;
  waited += kept == 0 ? exchange - spared : exchange;
  for (int i = 0; i < 2; ++i) {
    const double repeats = passes[i] - 1 - (i == kept || own_boxes[i] == 1 ? saved[i] : 0);
    (tensors_[i].is_copied ? waited : hidden) += repeats * again[i];
  }
  const double kernels = counts.full * kernel_cycles(scheme_, box, whole_);
  blocking.cycles = waited + std::max(kernels, hidden) + 0.4 * std::min(kernels, hidden);
  if (threads == 1) return;

  // Threads differ in speed, and the others wait for the last task.
  const double shares = scheme_.splits_sum ? std::min<double>(steps, kMaxShares) : 1;
  const double tasks = deep * passes[0] * passes[1] * shares;
  const double task = blocking.cycles / (tasks * counts.full / counts.all);
  blocking.cycles = std::min(blocking.cycles, task * tiles_in(tasks, threads)) + 0.04 * task;
}

double CostModel::excess(const Blocking& blocking, int threads) const {
  const Axes& box = blocking.box;
  const Sizes n(box);
  const int bytes = scheme_.real_bytes();
  double result = 1;
  const auto limit = [&result](double size, double most) { result *= std::max(1.0, size / most); };
  const double length = static_cast<double>(volume(scheme_.lanes_of(box)));
  const Line line = scheme_.line(box);
  const double lanes = std::min<double>(line.length, scheme_.lanes());
  const bool is_broadcast = scheme_.along == LanesAlong::kColumns;
  if (scheme_.along == LanesAlong::kSum) {
    limit(n.sums / lanes, kMaxTerms);
  } else {
    limit(n.sums, kMaxTerms);
    limit(length / lanes, kMaxStripsInBox);
  }
  limit(scheme_.lists_dots ? n.batches * n.rows * n.columns : n.rows, kMaxEntries);
  if (!is_broadcast) limit(n.columns, kMaxEntries);
  // Several passes may each go through all the batches.
  if (is_broadcast && n.rows * n.columns <= 1024) {
    limit(n.batches, std::max(4.0, cache_bytes_ / 8 / bytes /
                                       (n.rows * n.columns + (n.rows + n.columns) * n.sums)));
  }
  limit(n.batches, 1 << 20);

  // What the tiles come back to must stay in the second cache. A packed `a` may be left to the
  // third.
  const double a = n.rows * n.sums * bytes;
  const double b = n.columns * n.sums * bytes;
  if (!is_broadcast) {
    limit(std::min(a, b), cache_bytes_);
  } else if (whole_.rows > kMaxRows) {
    limit(b, cache_bytes_);
  }
  // Little enough to be fetched ahead without pushing `b` out.
  if (blocking.span == Span::kRows) limit(a, cache_bytes_ / 3);
  const double share = kMaxScratchBytes / 2.0 / threads;
  if (scheme_.pack_a) limit(n.batches * a, std::clamp(share, cache_bytes_, 8 * cache_bytes_));
  if (scheme_.pack_b || scheme_.panels) limit(n.batches * b, cache_bytes_);
  if (scheme_.buffer_c) limit(n.batches * n.rows * n.columns * bytes, cache_bytes_);
  return result;
}

}  // namespace brook::compute::contraction
