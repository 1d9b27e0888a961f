#include "compute/contraction/box_program.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compute/cast.h"
#include "compute/contraction/passes.h"
#include "core/allocator.h"

namespace brook::compute::contraction {
namespace {

// Lines that are asked for at once: more would fill the queue of misses, and stall the kernel.
constexpr int64_t kBurst = 6;
constexpr int kShortestStretch = 12;

// Spreads the lookahead's lines evenly over the tiles. Returns the terms between two requests.
int pace(Lookahead& lookahead, int64_t tiles, int terms) {
  if (lookahead.count == 0) return terms;
  int64_t lines = 0;
  for (int i = 0; i < lookahead.count; ++i) {
    lines += lookahead.tensors[i].end - lookahead.tensors[i].next;
  }
  const int64_t each = ceil_div(lines, tiles);
  const int64_t requests = std::clamp<int64_t>(terms / kShortestStretch, 1, ceil_div(each, kBurst));
  lookahead.burst = static_cast<int>(round_up(ceil_div(each, requests), Lookahead::kLinesInStep));
  return static_cast<int>(ceil_div(terms, requests));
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
  if (a_bytes <= 8 << 10 && volume(groups.rows) <= 32 && !scheme.pack_b && !scheme.panels)
    return true;
  if (scheme.buffer_c || a_bytes > 256 << 10) return false;
  // Short runs of `c` that the rows continue are finished while their lines are near.
  const Line line = scheme.line(box);
  return groups.rows[0].c == line.run && line.run <= kMaxStrips * scheme.lanes() &&
         footprint(box, &Axis::c) > footprint(box, &Axis::a);
}

}  // namespace

BoxProgram::BoxProgram(const Scheme& scheme, const Axes& box, int64_t full_rows)
    : dtype_(scheme.dtype),
      real_(scheme.real),
      widens_(scheme.widens()),
      real_bytes_(scheme.real_bytes()) {
  const Axes buffered = scheme.through_buffers(box);
  const int stored = scheme.stored_bytes;
  if (scheme.pack_a) a_ = make_buffer(copy_axes(box, buffered, &Axis::a), stored, &Axis::a);
  if (scheme.pack_b) b_ = make_buffer(copy_axes(box, buffered, &Axis::b), stored, &Axis::a);
  if (scheme.buffer_c) {
    c_ = make_buffer(copy_axes(buffered, box, &Axis::c), real_bytes_, &Axis::c);
    for (int i : order_by(box, &Axis::c)) {
      results_.push_back({box[i].extent, buffered[i].c, 0, box[i].c, box[i].bias});
    }
  }

  Groups groups = scheme.group(buffered);
  const Line line = scheme.line(box);
  rows_ = tabulate(groups.rows, [](const Offsets& at) { return Place{at.a, at.c}; });
  columns_ = tabulate(groups.columns, [](const Offsets& at) { return Place{at.b, at.c}; });
  if (scheme.along == LanesAlong::kSum) {
    list_vectors_of_terms(scheme, groups, line);
  } else {
    list_strips(scheme, groups, line);
  }
  const TableSizes sizes = {rows_.size(), columns_.size(), strips_.size(), short_lanes_ != 0};
  if (scheme.along == LanesAlong::kColumns) {
    const TileShape tile =
        scheme.broadcast_tile(full_rows, sizes.is_narrow ? 1 : std::ssize(strips_));
    is_aligned_ &= tile.width * scheme.lanes() * real_bytes_ % 64 == 0;
    if (scheme.panels) list_panels(scheme, groups, tile);
    passes_ = broadcast_passes(scheme, sizes, tile, goes_down(scheme, groups, box));
    if (scheme.is_outer(Sizes(box), line)) {
      outer_ = {.kernel = scheme.broadcast->outer,
                .step = {.strip = static_cast<int>(strips_.size())},
                .count = static_cast<int>(rows_.size())};
    } else {
      fold_batches(passes_, groups.batches);
    }
  } else if (scheme.lists_dots) {
    list_dots(scheme, groups);
  } else {
    is_aligned_ &= scheme.lanes() * real_bytes_ == 64;
    passes_ = paired_passes(scheme, sizes);
  }
  if (scheme.along != LanesAlong::kSum) {
    terms_ = tabulate(groups.sums, [](const Offsets& at) { return Term{at.a, at.b}; });
  }
  batches_ = groups.batches;
  tiles_ = count_tiles(passes_) * volume(batches_);
}

// A panel holds the strips of one tile, term after term. Afterwards the strips and the strides in
// `groups` are those of the panels.
void BoxProgram::list_panels(const Scheme& scheme, Groups& groups, const TileShape& tile) {
  const int lanes = scheme.lanes();
  const Tiling tiling(&Pass::Position::strip, strips_.size(), tile.width);
  Axes copy;
  int64_t size = int64_t{tiling.size_of(0)} * lanes;
  const auto lay_out = [&](Axes& axes) {
    for (Axis& x : axes) {
      if (x.b == 0) continue;
      copy.push_back({x.extent, x.b, 0, size});
      x.b = std::exchange(size, size * x.extent);
    }
  };
  lay_out(groups.sums);
  const int64_t line = 64 / real_bytes_;
  const int64_t panel = (ceil_div(size, line) | 1) * line;
  size = panel * tiling.tiles;
  lay_out(groups.batches);
  std::vector<BoxCopy::Move> moves(strips_.size());
  for (int i = 0; i < tiling.tiles; ++i) {
    for (int j = 0; j < tiling.size_of(i); ++j) {
      const int strip = tiling.start_of(i) + j;
      const int64_t place = i * panel + int64_t{j} * lanes;
      moves[strip] = {std::exchange(strips_[strip].b, place), place};
    }
  }
  panels_ = {BoxCopy(copy, real_bytes_, short_lanes_ != 0 ? short_lanes_ : lanes, std::move(moves)),
             size};
}

int64_t BoxProgram::bytes_of(const Buffer& buffer) const {
  return round_up(buffer.size * real_bytes_, kAlignment);
}

int64_t BoxProgram::packed_bytes(Side side) const {
  return bytes_of(side == &Axis::a ? a_ : side == &Axis::c ? c_ : panels_.size != 0 ? panels_ : b_);
}

int64_t BoxProgram::staging_bytes() const {
  const int64_t narrow = widens_ ? std::max(bytes_of(a_), bytes_of(b_)) : 0;
  return narrow + (panels_.size != 0 ? bytes_of(b_) : 0);
}

void BoxProgram::pack(Side side, const void* from, void* to, void* staging) const {
  const Buffer& buffer = side == &Axis::a ? a_ : b_;
  const bool has_panels = side == &Axis::b && panels_.size != 0;
  if (buffer.size != 0) {
    void* packed = has_panels ? std::exchange(staging, advanced(staging, bytes_of(b_))) : to;
    buffer.copy.run(from, widens_ ? staging : packed);
    if (widens_) cast_elements(dtype_, staging, real_, packed, buffer.size);
    from = packed;
  }
  if (has_panels) panels_.copy.run(from, to);
}

void BoxProgram::list_strips(const Scheme& scheme, const Groups& groups, const Line& line) {
  const int lanes = scheme.lanes();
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
      // A vector that was moved back stays within its run if that is the whole line.
      const bool is_in_one_run = strip.split == lanes && line.run >= lanes &&
                                 (strip.begin == 0 || line.run_axes == line.axes);
      strip.form = !is_in_one_run     ? Strip::kBroken
                   : strip.begin == 0 ? Strip::kWhole
                                      : Strip::kOverlapping;
      strips_.push_back(strip);
    }
  }
  const int unit = 64 / real_bytes_;
  const auto keeps_aligned = [unit](std::span<const Axis> group) {
    return std::ranges::all_of(group, [unit](const Axis& x) { return x.c % unit == 0; });
  };
  is_aligned_ = line.run % unit == 0 && keeps_aligned(axes.subspan(line.run_axes)) &&
                keeps_aligned(groups.rows) && keeps_aligned(groups.columns) &&
                keeps_aligned(groups.batches);
}

void BoxProgram::list_vectors_of_terms(const Scheme& scheme, const Groups& groups,
                                       const Line& line) {
  const int lanes = scheme.lanes();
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

// Takes the batches out of `groups`.
void BoxProgram::list_dots(const Scheme& scheme, Groups& groups) {
  Axes axes = groups.batches;
  groups.batches.clear();
  axes.append(groups.rows);
  axes.append(groups.columns);
  sort_by(axes, groups.columns.empty() ? &Axis::a : &Axis::b);
  dots_ = tabulate(axes, [](const Offsets& at) { return Dot{at.a, at.b, at.c}; });
  while (dots_.size() % kDotsInTile != 0) dots_.push_back(dots_.back());
  passes_ = {{.kernel = scheme.paired->listed_dots,
              .count = static_cast<int>(dots_.size()) / kDotsInTile}};
}

void BoxProgram::multiply(const void* a, const void* b, const Output& output,
                          Lookahead& lookahead) const {
  const int terms = static_cast<int>(terms_.size()) - short_term_count_;
  TileJob job = {.a = a,
                 .b = b,
                 .output = output,
                 .lookahead = &lookahead,
                 .rows = rows_.data(),
                 .columns = columns_.data(),
                 .strips = strips_.data(),
                 .dots = dots_.data(),
                 .terms = terms_.data(),
                 .term_count = terms,
                 .terms_in_stretch = pace(lookahead, tiles_, terms),
                 .short_term_count = short_term_count_,
                 .short_lanes = short_lanes_};
  const bool is_outer = outer_.kernel && output.is_plain();
  const std::span<const Pass> passes = is_outer ? std::span(&outer_, 1) : passes_;
  Odometer at(batches_);
  for (int64_t left = volume(batches_); left > 0; --left, at.advance()) {
    job.a = advanced(a, at->a * real_bytes_);
    job.b = advanced(b, at->b * real_bytes_);
    job.output.c = advanced(output.c, at->c * real_bytes_);
    job.output.residual = advanced(output.residual, at->c * real_bytes_);
    job.output.bias = advanced(output.bias, at->bias * real_bytes_);
    for (const Pass& pass : passes) pass.kernel(job, pass);
  }
}

}  // namespace brook::compute::contraction
