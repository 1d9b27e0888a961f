#include "compute/contraction/box_program.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace brook::compute::contraction {
namespace {

using Position = Pass::Position;

// The tiles along one table: as few as `most` allows, and as equal as can be.
struct Tiling {
  Tiling(int Position::* table, size_t entries, int most)
      : table(table),
        tiles(static_cast<int>(ceil_div(static_cast<int64_t>(entries), most))),
        size(static_cast<int>(entries) / tiles),
        larger(static_cast<int>(entries) % tiles) {}

  int start_of(int tile) const { return tile * size + std::min(tile, larger); }
  int size_of(int tile) const { return size + (tile < larger ? 1 : 0); }

  int Position::* table;
  int tiles;
  int size;
  int larger;  // So many tiles, the first ones, have one entry more.
};

// `nest` is outermost first. `kernel_for` takes the sizes of a tile.
template <class KernelFor>
std::vector<Pass> passes_over(const std::array<Tiling, 3>& nest, KernelFor kernel_for) {
  const auto& [outer, middle, inner] = nest;
  std::vector<Pass> passes;
  passes.reserve(static_cast<size_t>(outer.tiles) * middle.tiles * (inner.larger ? 2 : 1));
  for (int i = 0; i < outer.tiles; ++i) {
    for (int j = 0; j < middle.tiles; ++j) {
      for (int k = 0; k < inner.tiles; k += passes.back().count) {
        Pass pass = {.count = (k < inner.larger ? inner.larger : inner.tiles) - k};
        Position sizes;
        for (const auto& [tiling, tile] : {std::pair(&outer, i), {&middle, j}, {&inner, k}}) {
          pass.first.*tiling->table = tiling->start_of(tile);
          sizes.*tiling->table = tiling->size_of(tile);
        }
        pass.step.*inner.table = inner.size_of(k);
        pass.kernel = kernel_for(sizes);
        passes.push_back(pass);
      }
    }
  }
  return passes;
}

BoxProgram::Buffer make_buffer(const Axes& copy, int element_bytes, Side far) {
  const Side near = far == &Axis::a ? &Axis::c : &Axis::a;
  int64_t size = 1;
  for (const Axis& x : copy) size += (x.extent - 1) * x.*near;
  return {BoxCopy(copy, element_bytes, far), size};
}

// Whether a broadcast kernel should go down the rows with its strips, not across with its rows.
bool goes_down(const Scheme& scheme, const Groups& groups, const Axes& box) {
  if (groups.rows.empty()) return false;
  const int64_t a_bytes = volume(groups.rows) * volume(groups.sums) * scheme.real_bytes();
  // Each tile of `b` is then fetched once, and `a` stays in the first cache.
  if (a_bytes <= 8 << 10 && volume(groups.rows) <= 32 && !scheme.pack_b) return true;
  if (scheme.buffer_c || a_bytes > 256 << 10) return false;
  // Short runs of `c` that the rows continue are finished while their lines are near.
  const Line line = scheme.line(groups.lanes);
  return groups.rows[0].c == line.run && line.run <= kMaxStrips * scheme.lanes() &&
         footprint(box, &Axis::c) > footprint(box, &Axis::a);
}

}  // namespace

BoxProgram::BoxProgram(const Scheme& scheme, const Axes& box) : real_bytes_(scheme.real_bytes()) {
  const Axes buffered = scheme.through_buffers(box);
  const int stored = scheme.stored_bytes();
  if (scheme.pack_a) a_ = make_buffer(copy_axes(box, buffered, &Axis::a), stored, &Axis::a);
  if (scheme.pack_b) b_ = make_buffer(copy_axes(box, buffered, &Axis::b), stored, &Axis::a);
  if (scheme.buffer_c) {
    c_ = make_buffer(copy_axes(buffered, box, &Axis::c), real_bytes_, &Axis::c);
    for (int i : order_by(box, &Axis::c)) {
      results_.push_back({box[i].extent, buffered[i].c, 0, box[i].c, box[i].bias});
    }
  }

  const Groups groups = scheme.group(buffered);
  batches_ = groups.batches;
  rows_ = tabulate(groups.rows, [](const Offsets& at) { return Place{at.a, at.c}; });
  columns_ = tabulate(groups.columns, [](const Offsets& at) { return Place{at.b, at.c}; });
  if (scheme.along == LanesAlong::kSum) {
    list_vectors_of_terms(scheme, groups);
  } else {
    terms_ = tabulate(groups.sums, [](const Offsets& at) { return Term{at.a, at.b}; });
    list_strips(scheme, groups);
  }
  list_passes(scheme, groups, box);
}

void BoxProgram::list_strips(const Scheme& scheme, const Groups& groups) {
  const int lanes = scheme.lanes();
  const Line line = scheme.line(groups.lanes);
  const int64_t lines = volume(groups.lanes) / line.length;
  if (line.length < lanes) short_lanes_ = static_cast<int>(line.length);
  strips_.reserve(lines * ceil_div(line.length, lanes));

  const std::span<const Axis> axes = groups.lanes;
  Odometer start(axes.subspan(line.axes));
  Odometer run(axes.subspan(line.run_axes));
  int64_t used = 0;  // Of that run.
  for (int64_t i = 0; i < lines; ++i, start.advance()) {
    for (int64_t done = 0; done < line.length; done += lanes) {
      // The last vector moves back, so as to load nothing beyond the line.
      const int64_t first = std::max<int64_t>(0, std::min(done, line.length - lanes));
      Strip strip = {.a = start->a + first, .b = start->b + first};
      strip.begin = static_cast<uint8_t>(done - first);
      strip.end = static_cast<uint8_t>(std::min<int64_t>(lanes, line.length));
      for (int64_t r = 0, lane = strip.begin; lane < strip.end; ++r) {
        strip.c[r] = run->c + used - lane;
        strip.bias[r] = run->bias + used - lane;
        const int64_t count = std::min(strip.end - lane, line.run - used);
        lane += count;
        used += count;
        if (r == 0) strip.split = static_cast<uint8_t>(lane);
        if (used < line.run) continue;
        used = 0;
        run.advance();
      }
      strip.whole = strip.begin == 0 && strip.split == lanes;
      strips_.push_back(strip);
    }
  }
  const auto keeps_aligned = [lanes](std::span<const Axis> group) {
    return std::ranges::all_of(group, [lanes](const Axis& x) { return x.c % lanes == 0; });
  };
  is_aligned_ = line.run % lanes == 0 && keeps_aligned(axes.subspan(line.run_axes)) &&
                keeps_aligned(groups.rows) && keeps_aligned(groups.columns) &&
                keeps_aligned(groups.batches);
}

void BoxProgram::list_vectors_of_terms(const Scheme& scheme, const Groups& groups) {
  const int lanes = scheme.lanes();
  const Line line = scheme.line(groups.lanes);
  const int64_t whole = line.length / lanes;
  Axes axes = {{whole, lanes, lanes, 0}};
  axes.append(std::span<const Axis>(groups.lanes).subspan(line.axes));
  axes.append(groups.sums);
  terms_ = tabulate(axes, [](const Offsets& at) { return Term{at.a, at.b}; });
  short_lanes_ = static_cast<int>(line.length % lanes);
  if (short_lanes_ == 0) return;
  axes.erase(0);
  const std::vector<Term> tails = tabulate(
      axes, [&](const Offsets& at) { return Term{at.a + whole * lanes, at.b + whole * lanes}; });
  short_term_count_ = static_cast<int>(tails.size());
  terms_.insert(terms_.end(), tails.begin(), tails.end());
}

void BoxProgram::list_passes(const Scheme& scheme, const Groups& groups, const Axes& box) {
  const bool is_narrow = short_lanes_ != 0;
  if (scheme.along == LanesAlong::kColumns) {
    const TileShape tile = is_narrow
                               ? TileShape{kMaxRows, 1}
                               : scheme.broadcast_tile(std::ssize(rows_), std::ssize(strips_));
    std::array nest = {Tiling(&Position::column, 1, 1),
                       Tiling(&Position::row, rows_.size(), tile.rows),
                       Tiling(&Position::strip, strips_.size(), tile.width)};
    if (nest[1].tiles > 1 && (nest[2].tiles == 1 || goes_down(scheme, groups, box))) {
      std::swap(nest[1], nest[2]);
    }
    passes_ = passes_over(nest, [&](const Position& size) {
      const BroadcastKernels& kernels = *scheme.broadcast;
      return (is_narrow ? kernels.narrow : kernels.tile[size.strip - 1])[size.row - 1];
    });
    return;
  }

  const PairedKernels& kernels = *scheme.paired;
  const bool is_batch = scheme.along == LanesAlong::kBatch;
  const int side = is_batch && is_narrow ? 1 : kernels.max_side;
  // The longer side goes outside, so that each of its tiles is fetched once.
  Tiling longer(&Position::row, rows_.size(), side);
  Tiling shorter(&Position::column, columns_.size(), side);
  if (shorter.tiles > longer.tiles) std::swap(longer, shorter);
  const Tiling strips(&Position::strip, is_batch ? strips_.size() : 1, 1);
  const std::array nest = shorter.tiles > 1   ? std::array{strips, longer, shorter}
                          : strips.tiles >= 4 ? std::array{shorter, longer, strips}
                                              : std::array{strips, shorter, longer};
  passes_ = passes_over(nest, [&](const Position& size) {
    if (is_batch && is_narrow) return kernels.narrow_batch;
    return (is_batch ? kernels.batch : kernels.sum)[size.column - 1][size.row - 1];
  });
}

void BoxProgram::multiply(const void* a, const void* b, const Output& output) const {
  TileJob job = {.a = a,
                 .b = b,
                 .output = output,
                 .rows = rows_.data(),
                 .columns = columns_.data(),
                 .strips = strips_.data(),
                 .terms = terms_.data(),
                 .term_count = static_cast<int>(terms_.size()) - short_term_count_,
                 .short_term_count = short_term_count_,
                 .short_lanes = short_lanes_};
  Odometer at(batches_);
  for (int64_t left = volume(batches_); left > 0; --left, at.advance()) {
    job.a = advanced(a, at->a * real_bytes_);
    job.b = advanced(b, at->b * real_bytes_);
    job.output.c = advanced(output.c, at->c * real_bytes_);
    job.output.residual = advanced(output.residual, at->c * real_bytes_);
    job.output.bias = advanced(output.bias, at->bias * real_bytes_);
    for (const Pass& pass : passes_) pass.kernel(job, pass);
  }
}

}  // namespace brook::compute::contraction
