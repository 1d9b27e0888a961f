#include "compute/reduce.h"

#include <algorithm>

#include "compute/cast.h"
#include "compute/strided/fold.h"
#include "compute/strided/loops.h"
#include "core/allocator.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr int64_t kTileTotals = 4096;      // Totals that grow together: they stay in L1.
constexpr int64_t kTaskElements = 32'768;  // A thread's unit of work.
constexpr int64_t kChain = 256;            // Terms added one after another; the rest are pairwise.
constexpr int64_t kMaxTasks = 64;          // Sums are split until there are this many tasks.

DType total_dtype(Reduction reduction, DType dtype) {
  if (reduction == Reduction::kMean && is_integer(dtype)) {
    return is_unsigned(dtype) ? DType::kUInt64 : DType::kInt64;
  }
  return arithmetic_dtype(dtype);
}

// Folds a strided tensor into dense totals. In the loops given to it, `to` is a stride among the
// totals, which lie in the order of the source.
class Reducer {
 public:
  Reducer(Reduction reduction, DType dtype)
      : dtype_(dtype),
        total_dtype_(total_dtype(reduction, dtype)),
        width_(dtype_size(dtype)),
        total_width_(dtype_size(total_dtype_)),
        folder_(folder_for(reduction == Reduction::kMean ? Reduction::kSum : reduction,
                           total_dtype_)) {}

  void run(const Loops& loops, const std::byte* from, std::byte* totals, int64_t count) const {
    const int64_t elements = point_count(loops);
    if (elements == 0) return folder_.clear(totals, count);
    const int64_t cost = std::abs(loops.back().from) * width_ >= kLineBytes ? kScatteredCost : 1;
    const int64_t task_elements = kTaskElements / cost;
    if (elements <= task_elements && elements / count <= chain_limit(loops.back())) {
      folder_.clear(totals, count);
      return fold_box(loops, from, totals);
    }
    const Split split = split_of(loops, elements / count, task_elements);
    const int64_t tiles = split.tiles.count();
    const int64_t blocks = split.blocks.count();
    const int64_t parts =
        std::clamp<int64_t>(std::min(elements / task_elements, kMaxTasks) / tiles, 1, blocks);
    const Scratch partials = parts > 1 ? Scratch((parts - 1) * count * total_width_) : Scratch();
    const int64_t share = elements / (tiles * parts);
    const double cycles = static_cast<double>(share * cost * total_width_) / 12;
    parallel_for(parts * tiles, cycles, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t part = task / tiles;
        const Blocks::Block tile = split.tiles[task % tiles];
        std::byte* to = part == 0 ? totals : partials.data() + (part - 1) * count * total_width_;
        fold_blocks(split, tile, blocks * part / parts, blocks * (part + 1) / parts, from,
                    to + tile.to * total_width_);
      }
    });
    if (parts > 1) fold_totals(partials.data(), totals, parts - 1, count);
  }

 private:
  struct Split {
    Blocks tiles;   // Of the kept loops.
    Blocks blocks;  // Of the reduced loops.
  };

  // How many terms one total may take at a go. Vector lanes shorten the chain of additions.
  static int64_t chain_limit(const Loop& inner) {
    if (inner.to != 0) return std::max(kChain, 4096 / inner.extent);
    return kChain * std::min<int64_t>(inner.extent, inner.from == 1 ? 64 : 4);
  }

  static Split split_of(const Loops& loops, int64_t terms, int64_t task_elements) {
    Loops kept = {kOnce};
    Loops reduced;
    for (const Loop& loop : loops) (loop.to != 0 ? kept : reduced).push_back(loop);
    // A tile is wide enough that it reads the source in long runs.
    int64_t tile = 1;
    int64_t run = 1;
    for (int i = loops.size() - 1; i >= 0 && run < kTileTotals; --i) {
      if (loops[i].to != 0) tile *= std::min(loops[i].extent, ceil_div(kTileTotals, run));
      run *= loops[i].extent;
    }
    const Blocks tiles(kept, std::min(std::max(tile, task_elements / terms), kTileTotals));
    const int64_t block = std::max<int64_t>(32, 2 * task_elements / point_count(tiles.loops()));
    return {tiles, Blocks(reduced, std::min(block, chain_limit(loops.back())))};
  }

  // Sets a tile's totals to the pairwise fold of a range of blocks.
  void fold_blocks(const Split& split, const Blocks::Block& tile, int64_t begin, int64_t end,
                   const std::byte* from, std::byte* totals) const {
    const std::span<const Loop> kept = split.tiles.loops();
    const int64_t count = tile.extent * point_count(kept.subspan(1));
    if (end - begin > 1) {
      const int64_t middle = begin + (end - begin) / 2;
      fold_blocks(split, tile, begin, middle, from, totals);
      const Scratch rest(count * total_width_);
      fold_blocks(split, tile, middle, end, from, rest.data());
      return fold_totals(rest.data(), totals, 1, count);
    }
    const Blocks::Block block = split.blocks[begin];
    Loops box;
    const auto add = [&](std::span<const Loop> loops, int64_t first_extent) {
      for (const Loop& loop : loops) {
        const int64_t extent = &loop == loops.data() ? first_extent : loop.extent;
        if (extent > 1) insert_sorted(box, {extent, loop.from, loop.to}, &Loop::from);
      }
    };
    add(kept, tile.extent);
    add(split.blocks.loops(), block.extent);
    if (box.empty()) box.push_back(kOnce);
    folder_.clear(totals, count);
    fold_box(box, from + (tile.from + block.from) * width_, totals);
  }

  void fold_totals(const std::byte* from, std::byte* to, int64_t rows, int64_t count) const {
    folder_.fold(from, to, {rows, count, 0}, {count, 1, 1});
  }

  // Folds a box that fits in the cache, first widening it if the totals have another dtype.
  void fold_box(const Loops& box, const std::byte* from, std::byte* totals) const {
    if (dtype_ == total_dtype_) return fold_planes(box, from, totals);
    Loops gather = box;
    Loops dense = box;
    int64_t count = 1;
    for (int i = box.size() - 1; i >= 0; --i) {
      gather[i].to = dense[i].from = count;
      count *= box[i].extent;
    }
    const Scratch wide(count * (total_width_ + width_));
    if (!std::ranges::equal(box, dense, {}, &Loop::from, &Loop::from)) {
      std::byte* narrow = wide.data() + count * total_width_;
      copy_strided(dtype_, from, narrow, gather);
      from = narrow;
    }
    cast_elements(dtype_, from, total_dtype_, wide.data(), count);
    fold_planes(dense, wide.data(), totals);
  }

  // The kernel gets the innermost loop, and the next that is of the other kind, if there is one.
  void fold_planes(const Loops& box, const std::byte* from, std::byte* totals) const {
    const Loop inner = box.back();
    if (box.size() <= 2) return folder_.fold(from, totals, box.size() == 2 ? box[0] : kOnce, inner);
    Loops outer = box;
    outer.pop_back();
    int second = outer.size() - 1;
    while (second >= 0 && (outer[second].to == 0) == (inner.to == 0)) --second;
    if (second < 0) second = outer.size() - 1;
    const Loop rows = outer[second];
    outer.erase(second);
    for_each_point(outer, 0, 0, [&](int64_t source, int64_t target) {
      folder_.fold(from + source * total_width_, totals + target * total_width_, rows, inner);
    });
  }

  DType dtype_;
  DType total_dtype_;
  int64_t width_;
  int64_t total_width_;
  Folder folder_;
};

// The mean of nothing is NaN, or 0 for integers.
void divide_totals(DType dtype, void* totals, int64_t count, int64_t terms) {
  dispatch(kFloatTypes | Types<int64_t, uint64_t>(), dtype, [&]<class T>() {
    if (std::is_integral_v<T> && terms == 0) return;
    for (T& total : std::span(static_cast<T*>(totals), count)) total /= static_cast<T>(terms);
  });
}

// `loops` are ordered as the source is, and at least one is reduced.
void reduce_loops(Reduction reduction, DType dtype, const void* from, void* to, Loops& loops) {
  Loops scatter;  // From the dense totals to the target.
  int64_t count = 1;
  int64_t terms = 1;
  bool is_dense = true;
  for (int i = loops.size() - 1; i >= 0; --i) {
    Loop& loop = loops[i];
    if (loop.to == 0) {
      terms *= loop.extent;
      continue;
    }
    scatter.push_back({loop.extent, count, loop.to});
    is_dense &= loop.to == count;
    loop.to = count;
    count *= loop.extent;
  }
  merge_neighbours(loops);

  const DType wide = total_dtype(reduction, dtype);
  const int64_t wide_bytes = wide == dtype ? 0 : count * dtype_size(wide);
  const int64_t bytes = wide_bytes + (is_dense ? 0 : count * dtype_size(dtype));
  const Scratch scratch = bytes > 0 ? Scratch(bytes) : Scratch();
  std::byte* results = is_dense ? static_cast<std::byte*>(to) : scratch.data() + wide_bytes;
  std::byte* totals = wide == dtype ? results : scratch.data();
  Reducer(reduction, dtype).run(loops, static_cast<const std::byte*>(from), totals, count);
  if (reduction == Reduction::kMean) divide_totals(wide, totals, count, terms);
  if (wide != dtype) cast_elements(wide, totals, dtype, results, count);
  if (!is_dense) copy_strided(dtype, results, to, scatter);
}

}  // namespace

void reduce_strided(Reduction reduction, DType dtype, const void* from, void* to,
                    std::span<const ReduceAxis> axes) {
  // The parts of complex numbers are summed separately, as one more axis.
  const bool in_parts =
      is_complex(dtype) && (reduction == Reduction::kSum || reduction == Reduction::kMean);
  const int64_t scale = in_parts ? 2 : 1;
  Loops loops;
  bool reduces = false;
  bool has_terms = true;
  for (const ReduceAxis& axis : axes) {
    if (axis.extent == 0 && axis.to != 0) return;
    has_terms &= axis.extent != 0;
  }
  for (const ReduceAxis& axis : axes) {
    if (axis.extent == 1) continue;
    reduces |= axis.to == 0;
    const int64_t extent = axis.to == 0 && !has_terms ? 0 : axis.extent;
    insert_sorted(loops, {extent, has_terms ? axis.from * scale : 0, axis.to * scale}, &Loop::from);
  }
  if (in_parts) {
    loops.push_back({2, 1, 1});
    dtype = real_dtype(dtype);
  }
  if (!reduces) return copy_strided(dtype, from, to, loops);
  reduce_loops(reduction, dtype, from, to, loops);
}

Value reduce(Reduction reduction, const Value& x, std::span<const int64_t> axes) {
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  if (shape == x.shape()) return x;
  Value result(x.dtype(), shape);
  if (result.size() == 0) return result;
  ReduceAxes loops(shape.rank(), {});
  int64_t from = x.size() == 0 ? 0 : 1;
  int64_t to = 1;
  for (int i = shape.rank() - 1; i >= 0; --i) {
    loops[i] = {x.dim(i), from, shape[i] == x.dim(i) ? to : 0};
    from *= x.dim(i);
    to *= shape[i];
  }
  reduce_strided(reduction, x.dtype(), x.data(), result.mutable_data(), loops);
  return result;
}

}  // namespace brook::compute
