// Lists the schemes that could run a contraction, and finds a box for the most promising.

#include "compute/contraction/choose_scheme.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "compute/contraction/choose_box.h"
#include "core/parallel.h"

namespace brook::compute::contraction {
namespace {

// Planning stays cheaper than one run if a box is sought for one scheme in so many cycles of the
// run, for each of its axes.
constexpr double kCyclesForEachSearch = 40'000;
constexpr int kMaxSearches = 12;

// How many of the first `count` axes are contiguous in `side`.
int contiguous_axes(const Axes& axes, int count, Side side) {
  int64_t length = 1;
  int i = 0;
  while (i < count && axes[i].*side == length) length *= axes[i++].extent;
  return i;
}

// The kernels apply an epilogue only to floating-point numbers, and a bias only along the lanes.
bool can_store_directly(const Scheme& scheme) {
  if (scheme.dtype != scheme.real || is_integer(scheme.real)) return false;
  if (scheme.splits_sum || scheme.axes[0].c != 1) return false;
  if (!scheme.has_bias) return true;
  return scheme.axes[0].bias == 1 &&
         std::all_of(scheme.axes.begin() + scheme.lane_axes, scheme.axes.end(),
                     [](const Axis& x) { return x.bias == 0; });
}

// Broadcasts can read any layout. Packing can pay only if a tile touches a new line at many terms,
// or if many boxes of columns come back to the rows.
bool may_pack_broadcast_side(const Scheme& scheme, const Sizes& n) {
  const bool is_scattered = adjacent_terms(scheme.axes) * scheme.real_bytes() < 64;
  return scheme.is_large || (is_scattered && n.rows * n.sums * scheme.real_bytes() > 8 << 10);
}

class Chooser {
 public:
  // Tries the lanes along the axes for which `is_lane` holds, in the order of each tensor.
  template <class Predicate>
  void try_lanes(Scheme scheme, const Axes& axes, LanesAlong along, Predicate is_lane) {
    Axes lanes = select(axes, is_lane);
    if (lanes.empty() || (along != LanesAlong::kColumns && !scheme.paired)) return;
    scheme.along = along;
    scheme.lane_axes = lanes.size();
    const Sizes n(axes);
    const Axes others = in_table_order(select(axes, std::not_fn(is_lane)), along, n);
    scheme.is_large =
        along == LanesAlong::kColumns && n.rows >= 192 && n.columns >= 128 && n.sums >= 192;
    scheme.lists_dots = along == LanesAlong::kSum && n.batches >= 4 &&
                        std::min(n.rows, n.columns) == 1 && n.sums * scheme.real_bytes() <= 256;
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

  std::optional<Choice> choose() {
    if (schemes_.empty()) return std::nullopt;
    std::ranges::sort(ranking_, {}, [](const Rank& x) { return std::pair(x.cycles, x.index); });
    const double least = ranking_[0].cycles;
    const double searches = std::clamp<double>(
        least / (kCyclesForEachSearch * schemes_[0].axes.size()), 1, kMaxSearches);
    std::optional<Choice> best;
    for (int i = 0; i < ranking_.size() && i + 1 <= searches; ++i) {
      if (best && ranking_[i].cycles > 1.2 * best->cycles) break;
      const Scheme& scheme = schemes_[ranking_[i].index];
      const Blocking blocking = choose_box(CostModel(scheme));
      if (!best || blocking.cycles < best->cycles) best = {scheme, blocking, blocking.cycles};
    }
    return best;
  }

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
      return scheme.widens() ? 0 : contiguous_axes(scheme.axes, scheme.lane_axes, side);
    };
    const auto choices = [&](int count) { return std::pair(count == 0, count < scheme.lane_axes); };
    std::pair<bool, bool> a = choices(contiguous(&Axis::a));
    std::pair<bool, bool> b = choices(contiguous(&Axis::b));
    const std::pair<bool, bool> c = choices(can_store_directly(scheme) ? contiguous(&Axis::c) : 0);
    std::pair<bool, bool> panels = {false, false};
    if (scheme.along == LanesAlong::kColumns) {
      a = {scheme.widens(), scheme.widens() || may_pack_broadcast_side(scheme, n)};
      const bool is_large = n.columns * n.sums * scheme.real_bytes() > 8 << 10;
      panels = {is_large && scheme.constant_b,
                is_large && (scheme.constant_b || n.rows > kMaxRows)};
    }
    for (int variant = 0; variant < 16; ++variant) {
      const auto allows = [variant](std::pair<bool, bool> range, int bit, bool& choice) {
        choice = (variant >> bit & 1) != 0;
        return choice == range.first || choice == range.second;
      };
      if (allows(a, 0, scheme.pack_a) && allows(b, 1, scheme.pack_b) &&
          allows(c, 2, scheme.buffer_c) && allows(panels, 3, scheme.panels)) {
        ranking_.push_back({CostModel(scheme).rough_cycles(), ranking_.size()});
        schemes_.push_back(scheme);
      }
    }
  }

  struct Rank {
    double cycles;
    int index;
  };
  std::vector<Scheme> schemes_;
  SmallVector<Rank, 32> ranking_;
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

std::optional<Choice> choose_scheme(const Contraction& problem, bool has_bias, int threads) {
  Axes axes = is_complex(problem.dtype) ? with_complex_parts(problem.axes) : problem.axes;
  const bool is_whole = is_integer(problem.dtype);
  const DType real = is_whole ? DType::kUInt32 : arithmetic_dtype(real_dtype(problem.dtype));
  Scheme scheme = {.dtype = problem.dtype,
                   .real = real,
                   .stored_bytes = dtype_size(real_dtype(problem.dtype)),
                   .broadcast = &broadcast_kernels(real),
                   .paired = is_whole ? nullptr : &paired_kernels(real),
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
  std::optional<Choice> choice = chooser.choose();
  if (choice && threads > 1 && choice->cycles >= kMinParallelCycles) {
    choice->blocking = divide_box(CostModel(choice->scheme), choice->blocking, threads);
  }
  return choice;
}

}  // namespace brook::compute::contraction
