// Starts from one box for the whole contraction, and cuts it, one axis at a time: first where that
// costs least, until it fits, and then for as long as a cut pays.

#include "compute/contraction/choose_box.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace brook::compute::contraction {
namespace {

class BoxCutter {
 public:
  BoxCutter(const CostModel& model, Blocking start, int threads)
      : model_(model), scheme_(model.scheme()), threads_(threads), now_(std::move(start)) {
    if (scheme_.along != LanesAlong::kColumns) return;
    const Sizes n(scheme_.axes);
    tile_ = scheme_.broadcast_tile(static_cast<int64_t>(n.rows),
                                   ceil_div(static_cast<int64_t>(n.columns), scheme_.lanes()));
  }

  Blocking run() {
    model_.estimate(now_, threads_);
    while (cut_to_fit()) continue;
    // A cut may pay only together with the next ones, as when there are three tasks for two
    // threads.
    Blocking best = now_;
    for (int idle = 0; idle < kPatience && now_.cycles > kWorthCutting && cut_to_gain(); ++idle) {
      if (now_.cycles >= 0.997 * best.cycles) continue;
      best = now_;
      idle = -1;
    }
    now_ = best;
    for (int round = 0; round < 3 && now_.cycles > kWorthScanning; ++round) {
      if (!scan()) break;
    }
    return now_;
  }

 private:
  // Each axis with a short last box doubles the shapes of box, and each shape has its own tables.
  static constexpr int kMaxUnevenAxes = 4;
  static constexpr int kPatience = 2;
  static constexpr double kWorthCutting = 8000;
  static constexpr double kWorthScanning = 60000;

  // What the extent of a box should be a multiple of: whole tiles, or whole cache lines.
  int64_t granule(int i, int64_t extent) const {
    const Axis& x = scheme_.axes[i];
    const int64_t line = 64 / scheme_.real_bytes();
    const int64_t width = int64_t{tile_.width} * scheme_.lanes();
    if (i == 0) return extent >= width ? width : scheme_.lanes();
    if ((x.a == 1 || x.b == 1 || x.c == 1) && extent > line / 4)
      return extent > line / 2 ? line : line / 2;
    return x.c != 0 && x.b == 0 && extent >= 3 * tile_.rows ? tile_.rows : 1;
  }

  // The next smaller extent, about two thirds of the present one; that same one if there is none.
  int64_t smaller(int i, int64_t extent) const {
    const Axis& x = scheme_.axes[i];
    const bool is_part = is_complex(scheme_.dtype) && (x.c == kPartOfA || x.c == kPartOfB);
    if (extent == 1 || is_part || (threads_ > 1 && x.c == 0)) return extent;
    int uneven = 0;
    for (int j = 0; j < now_.box.size(); ++j)
      uneven += j != i && scheme_.axes[j].extent % now_.box[j].extent != 0;
    const bool may_be_uneven = uneven < kMaxUnevenAxes;
    int64_t parts = ceil_div(x.extent, extent);
    for (int tries = 0; tries < 4; ++tries) {
      parts = parts < 4 ? parts + 1 : (parts + parts / 2) / 2 * 2;
      const int64_t share = ceil_div(x.extent, parts);
      const int64_t rounded = round_up(share, granule(i, share));
      // The estimate is of whole boxes, and would miss a last one that does not fill a vector.
      const int64_t rest = x.extent % rounded;
      const bool is_ragged =
          i == 0 && rest != 0 && rest < scheme_.lanes() && x.extent < 8 * rounded;
      if (rounded < extent && !is_ragged && (rest == 0 || may_be_uneven)) return rounded;
    }
    return may_be_uneven ? extent : 1;
  }

  // Tries each axis, and keeps the cut of the least `score`, which is called with `now_` so cut.
  template <class Score>
  bool cut(Score score) {
    int best = -1;
    double least = HUGE_VAL;
    for (int i = 0; i < now_.box.size(); ++i) {
      const int64_t extent = std::exchange(now_.box[i].extent, smaller(i, now_.box[i].extent));
      const double value = now_.box[i].extent < extent ? score() : HUGE_VAL;
      now_.box[i].extent = extent;
      if (value >= least) continue;
      least = value;
      best = i;
    }
    if (best >= 0) now_.box[best].extent = smaller(best, now_.box[best].extent);
    model_.estimate(now_, threads_);
    return best >= 0;
  }

  bool cut_to_fit() {
    const double excess = model_.excess(now_, threads_);
    return excess > 1 && cut([&, before = now_.cycles] {
             const double gain = std::log(excess / model_.excess(now_, threads_));
             if (gain <= 1e-9) return HUGE_VAL;
             model_.estimate(now_, threads_);
             return (now_.cycles - before) / gain;
           });
  }

  bool cut_to_gain() {
    return cut([&] {
      model_.estimate(now_, threads_);
      return now_.cycles;
    });
  }

  // Tries every extent of each axis in turn, which finds gains that lie beyond a loss and takes
  // back cuts that later ones made needless. Returns whether it gained.
  bool scan() {
    const double before = now_.cycles;
    for (int i = 0; i < now_.box.size(); ++i) {
      if (threads_ > 1 && now_.box[i].c == 0) continue;
      Blocking other = now_;
      const auto attempt = [&](int64_t extent) {
        other.box[i].extent = extent;
        if (extent == now_.box[i].extent || model_.excess(other, threads_) > 1) return;
        model_.estimate(other, threads_);
        if (other.cycles < 0.997 * now_.cycles) now_ = other;
      };
      for (int64_t extent = scheme_.axes[i].extent, last = 0; extent != last;) {
        attempt(extent);
        last = std::exchange(extent, smaller(i, extent));
      }
      // One tile less may divide better among the threads.
      const int64_t extent = now_.box[i].extent;
      if (i == 0 && extent >= 4 * granule(i, extent) && scheme_.axes[i].extent > 8 * extent)
        attempt(extent - granule(i, extent));
    }
    return now_.cycles < 0.99 * before;
  }

  const CostModel& model_;
  const Scheme& scheme_;
  int threads_;
  Blocking now_;
  TileShape tile_ = {1, 1};
};

}  // namespace

Blocking choose_box(const CostModel& model) {
  const Scheme& scheme = model.scheme();
  if (!scheme.is_large || scheme.buffer_c) return BoxCutter(model, {scheme.axes}, 1).run();
  const Blocking rows = BoxCutter(model, {scheme.axes, Span::kRows}, 1).run();
  if (!scheme.pack_a || scheme.constant_a) return rows;
  const Blocking columns = BoxCutter(model, {scheme.axes, Span::kColumns}, 1).run();
  return columns.cycles < rows.cycles ? columns : rows;
}

Blocking divide_box(const CostModel& model, Blocking blocking, int threads) {
  Blocking best = BoxCutter(model, blocking, threads).run();
  if (blocking.span == Span::kNothing) return best;
  // A span leaves few tasks, which may not suit the threads.
  blocking.span = Span::kNothing;
  for (int i = 0; i < blocking.box.size(); ++i) {
    if (blocking.box[i].c != 0) blocking.box[i] = model.scheme().axes[i];
  }
  blocking = BoxCutter(model, blocking, threads).run();
  return blocking.cycles < 0.97 * best.cycles ? blocking : best;
}

}  // namespace brook::compute::contraction
