#include "compute/contraction/choose_box.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace brook::compute::contraction {
namespace {

// Limits on the tables of a box. That on terms also bounds the rounding error of a partial sum.
constexpr int64_t kMaxTerms = 512;
constexpr int64_t kMaxRowsInBox = 1536;
constexpr int64_t kMaxStripsInBox = 256;
// Enough terms that reloading `c` between boxes costs little.
constexpr int64_t kDeepTerms = 320;
// Rows of a tensor that may be read side by side from memory before prefetchers lose track.
constexpr int64_t kStreams = 16;
// A large packed `a` is left to the third cache.
constexpr int64_t kLargeABytes = 2560 << 10;

constexpr std::array<Side, 3> kSides = {&Axis::a, &Axis::b, &Axis::c};

// Grows a box from one element, in order of need, for as long as it fits.
class BoxGrower {
 public:
  explicit BoxGrower(const Scheme& scheme)
      : scheme_(scheme),
        axes_(scheme.axes),
        box_(scheme.axes),
        is_broadcast_(scheme.along == LanesAlong::kColumns),
        // Cores with 64-byte vectors have a second cache of 1 MB or more; others may have 256 KB.
        budget_(scheme.lanes() * scheme.real_bytes() == 64 ? 576 << 10 : 224 << 10) {
    for (int i = 0; i < axes_.size(); ++i) {
      const Axis& x = axes_[i];
      if (i < scheme.lane_axes) lanes_.push_back(i);
      if (x.c == 0) sums_.push_back(i);
      if (x.c != 0 && x.b == 0) rows_.push_back(i);
      if (x.c != 0 && x.b != 0 && x.a == 0) columns_.push_back(i);
    }
    if (is_broadcast_) {
      tile_ = scheme.broadcast_tile(total(rows_), ceil_div(total(lanes_), scheme.lanes()));
    }
    std::sort(by_size_.begin(), by_size_.end(),
              [this](Side x, Side y) { return footprint(axes_, x) > footprint(axes_, y); });
  }

  const Axes& grow() {
    if (fits()) return box_;
    for (Axis& x : box_) x.extent = is_part(x) ? 2 : 1;
    extend(lanes_, tile_.width * scheme_.lanes());
    extend(rows_, tile_.rows);
    extend(columns_, tile_.width);
    extend(sums_, kStreams);
    lengthen_runs(64, 128);
    extend(sums_, wanted_terms());
    // Each element of the larger operand should meet all of the smaller while it is near.
    const bool has_fewer_rows = total(rows_) < total(columns_);
    extend(has_fewer_rows ? rows_ : columns_, is_broadcast_ ? 256 : 32);
    if (!is_broadcast_ && std::min(total(rows_), total(columns_)) > tile_.rows) {
      extend(has_fewer_rows ? columns_ : rows_, 32);
    }
    lengthen_runs(256, 512);
    if (is_broadcast_ && total(rows_) > 64) {
      rows_stream_ = true;
      extend(lanes_, kMaxStripsInBox * scheme_.lanes());
      extend(rows_, kMaxRowsInBox);
    }
    lengthen_runs(1024, 16384);
    fill();
    return box_;
  }

  // Cuts the box until the tasks keep `threads` equally busy.
  const Axes& divide(int threads, bool spans_columns) {
    for (int attempts = 0; attempts < 16 + 2 * threads; ++attempts) {
      double tasks = 1;
      double full_tasks = 1;
      for (int i = 0; i < axes_.size(); ++i) {
        if (axes_[i].c == 0 || (spans_columns && i < scheme_.lane_axes)) continue;
        tasks *= ceil_div(axes_[i].extent, box_[i].extent);
        full_tasks *= static_cast<double>(axes_[i].extent) / box_[i].extent;
      }
      if (full_tasks >= 0.92 * round_up(static_cast<int64_t>(tasks), threads)) break;
      if (!cut(spans_columns)) break;
    }
    return box_;
  }

 private:
  bool is_part(const Axis& x) const {
    return is_complex(scheme_.dtype) && (x.c == kPartOfA || x.c == kPartOfB);
  }

  static int64_t product(const Axes& axes, const AxisOrder& order) {
    int64_t result = 1;
    for (int i : order) result *= axes[i].extent;
    return result;
  }
  int64_t total(const AxisOrder& order) const { return product(axes_, order); }
  int64_t in_box(const AxisOrder& order) const { return product(box_, order); }
  int64_t bytes(Side side) const { return footprint(box_, side) * scheme_.real_bytes(); }

  bool fits() const {
    const bool sums_vectors = scheme_.along == LanesAlong::kSum;
    const int64_t lanes_in_term =
        sums_vectors ? std::min<int64_t>(in_box(lanes_), scheme_.lanes()) : 1;
    if (in_box(sums_) > kMaxTerms * lanes_in_term || in_box(rows_) > kMaxRowsInBox) return false;
    if (!sums_vectors && in_box(lanes_) > kMaxStripsInBox * scheme_.lanes()) return false;
    if (!is_broadcast_ && in_box(columns_) > kMaxRowsInBox) return false;
    // What is used in place and only once needs room for little but its partly used lines.
    const auto room = [this](Side side, bool stays) {
      return stays ? bytes(side) : rows_stream_ ? 0 : bytes(side) / 4;
    };
    const bool a_is_outside = rows_stream_ && scheme_.is_large;
    if (a_is_outside && scheme_.pack_a && bytes(&Axis::a) > kLargeABytes) return false;
    const bool a_is_reused = !is_broadcast_ && in_box(columns_) > tile_.width;
    return room(&Axis::a, !a_is_outside && (scheme_.pack_a || a_is_reused)) +
               room(&Axis::b, scheme_.pack_b || in_box(rows_) > tile_.rows) +
               room(&Axis::c, scheme_.buffer_c) <=
           budget_;
  }

  // What the extent of a box should be a multiple of: whole tiles, or whole cache lines.
  int64_t granule(int i, int64_t extent) const {
    const Axis& x = axes_[i];
    const int64_t line = 64 / scheme_.real_bytes();
    const int64_t tile_width = tile_.width * scheme_.lanes();
    if (i == 0) return is_broadcast_ && extent >= tile_width ? tile_width : scheme_.lanes();
    if ((x.a == 1 || x.b == 1 || x.c == 1) && extent >= line) return line;
    return !rows_.empty() && i == rows_[0] && extent >= tile_.rows ? tile_.rows : 1;
  }

  // The extent of a box if the axis is cut into about `parts`.
  int64_t share(int i, int64_t parts) const {
    const int64_t extent = ceil_div(axes_[i].extent, parts);
    return std::min(axes_[i].extent, round_up(extent, granule(i, extent)));
  }

  // Raises one extent towards `wanted`. Returns whether the whole axis is then in the box.
  bool raise(int i, int64_t wanted) {
    const int64_t before = box_[i].extent;
    const int64_t whole = axes_[i].extent;
    for (int64_t parts = std::max<int64_t>(1, (whole + 2 * wanted / 3) / wanted);
         before < whole && parts < whole; parts += 1 + parts / 8) {
      box_[i].extent = share(i, parts);
      if (box_[i].extent <= before) break;
      if (fits()) return box_[i].extent == whole;
    }
    box_[i].extent = before;
    return before == whole;
  }

  // Takes the axes of `order` into the box, one after another, until they hold about `wanted`.
  void extend(const AxisOrder& order, int64_t wanted) {
    for (int i : order) {
      if (wanted <= 1 || !raise(i, wanted)) return;
      wanted = ceil_div(wanted, axes_[i].extent);
    }
  }

  void lengthen_runs(int64_t from_bytes, int64_t to_bytes) {
    const std::array<AxisOrder, 3> orders = {
        order_by(axes_, by_size_[0]), order_by(axes_, by_size_[1]), order_by(axes_, by_size_[2])};
    for (int64_t run = from_bytes; run <= to_bytes; run *= 2) {
      for (int i = 0; i < 3; ++i) {
        // Long runs do nothing for a tensor that stays in the caches.
        const bool is_near = footprint(axes_, by_size_[i]) * scheme_.real_bytes() < budget_ / 4;
        if (run == 64 || !is_near) extend(orders[i], run / scheme_.real_bytes());
      }
    }
  }

  int64_t wanted_terms() const {
    if (scheme_.along == LanesAlong::kSum) {
      return (std::min(total(rows_), total(columns_)) > 4 ? 64 : 128) * scheme_.lanes();
    }
    if (sums_.empty()) return 1;
    // Where each term is a distant row of `b`, read in place, each is a stream.
    const bool is_scattered = !scheme_.pack_b &&
                              std::abs(axes_[sums_[0]].b) * scheme_.real_bytes() >= 1024 &&
                              footprint(axes_, &Axis::b) * scheme_.real_bytes() > budget_;
    if (is_scattered && total(rows_) <= 64)
      return total(rows_) <= kMaxRows ? kStreams : 2 * kStreams;
    return is_broadcast_ ? kDeepTerms : 64;
  }

  // Makes a box large enough to hide the cost of starting it.
  void fill() {
    for (Side side : by_size_) {
      for (int i : order_by(axes_, side)) {
        const int64_t held = bytes(&Axis::a) + bytes(&Axis::b) + bytes(&Axis::c);
        if (held >= budget_ / 4) return;
        if (axes_[i].c != 0) raise(i, box_[i].extent * ceil_div(budget_ / 4, held));
      }
    }
  }

  // The extent after cutting an axis into more parts; the same one if it cannot be.
  int64_t smaller(int i) const {
    const int64_t whole = axes_[i].extent;
    int64_t parts = ceil_div(whole, box_[i].extent) + 1;
    for (int tries = 0; tries < 8; ++tries, parts += 1 + parts / 8) {
      if (share(i, parts) < box_[i].extent) return share(i, parts);
    }
    return box_[i].extent;
  }

  // Makes the cut that adds the least traffic, by repeating a tensor or by shortening its runs.
  bool cut(bool spans_columns) {
    int best = -1;
    double least = 0;
    for (int i = 0; i < axes_.size(); ++i) {
      if (axes_[i].c == 0 || is_part(axes_[i]) || (spans_columns && i < scheme_.lane_axes))
        continue;
      const int64_t extent = smaller(i);
      if (extent == box_[i].extent) continue;
      double cost = 0;
      for (Side side : kSides) {
        const bool is_packed =
            side == &Axis::a ? scheme_.pack_a : side == &Axis::b && scheme_.pack_b;
        const double run = static_cast<double>(std::abs(axes_[i].*side)) * extent;
        cost += bytes(side) * (run == 0 ? 1 + 2 * is_packed : 256 / run);
      }
      // An uneven cut leaves a thread waiting.
      const int64_t padded = round_up(axes_[i].extent, extent);
      cost += 4.0 * (padded - axes_[i].extent) / padded * bytes(by_size_[0]);
      if (best >= 0 && cost >= least) continue;
      best = i;
      least = cost;
    }
    if (best >= 0) box_[best].extent = smaller(best);
    return best >= 0;
  }

  const Scheme& scheme_;
  const Axes& axes_;
  Axes box_;
  bool is_broadcast_;
  int64_t budget_;
  AxisOrder lanes_;
  AxisOrder rows_;
  AxisOrder columns_;
  AxisOrder sums_;
  std::array<Side, 3> by_size_ = kSides;
  TileShape tile_ = {kMaxPairs, kMaxPairs};
  bool rows_stream_ = false;  // Tiles of rows pass, one by one, over a box of `b` that stays.
};

}  // namespace

Blocking choose_box(const Scheme& scheme, int threads) {
  BoxGrower grower(scheme);
  const Axes& box = grower.grow();
  const auto rows = select(scheme.axes, [](const Axis& x) { return x.c != 0 && x.a != 0; });
  const bool spans_columns =
      scheme.is_large && scheme.pack_a && !scheme.buffer_c && volume(rows) >= 256 * threads;
  if (threads == 1 || scheme.splits_sum) return {box, spans_columns};
  return {grower.divide(threads, spans_columns), spans_columns};
}

}  // namespace brook::compute::contraction
