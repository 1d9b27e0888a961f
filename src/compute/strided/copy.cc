#include "compute/copy.h"

#include <algorithm>
#include <cstring>

#include "compute/strided/cell.h"
#include "compute/strided/loops.h"
#include "compute/strided/tile.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

constexpr int64_t kBlockBytes = 16 << 10;  // A thread's unit of work.
// Contiguous bytes on each side of a tile. Writes gain the more from long runs, above all for cells
// too wide to be shuffled in vectors, which are written one column at a time.
struct TileRuns {
  int64_t write;
  int64_t read;
};
constexpr TileRuns kShuffledRuns = {2048, 1024};
constexpr TileRuns kWideCellRuns = {4096, 128};
constexpr int64_t kMinTileSide = 8;
constexpr int64_t kMaxTileSide = 512;
constexpr int64_t kMaxTiledWidth = 512;  // A wider cell is a long enough run by itself.
constexpr int64_t kTableCells = 256;
// Below this many cells, tables cost more to build than they save.
constexpr int64_t kMinCellsForTables = 128;
// Below this many cells, entering a tile or a pair of loops costs more than the copying.
constexpr int64_t kMinInnerCells = 24;

// A copy in normal form: strides in bytes, ordered as the target is, and none that could merge.
struct Copy {
  const std::byte* from;
  std::byte* to;
  int64_t width;  // Of a cell, in bytes.
  Loops loops;
};

double cycles_for(int64_t cells, int64_t width) {
  return static_cast<double>(cells) * (0.5 + static_cast<double>(width) / 8);
}

void copy_bytes(const std::byte* from, std::byte* to, int64_t count) {
  parallel_for(ceil_div(count, kBlockBytes), kBlockBytes / 8.0, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * kBlockBytes;
    std::memcpy(to + first, from + first, std::min(end * kBlockBytes, count) - first);
  });
}

template <int kWidth>
void copy_line(const std::byte* from, std::byte* to, Loop line, int64_t width) {
  int64_t i = 0;
  if constexpr (kWidth > 0) {
    // Groups of a fixed size, which compilers turn into vector stores.
    constexpr int kGroup = 32 / kWidth;
    if (line.from == 0 && line.to == kWidth && line.extent >= kGroup) {
      std::byte group[kGroup * kWidth];
      for (int j = 0; j < kGroup; ++j) std::memcpy(group + j * kWidth, from, kWidth);
      for (; i + kGroup < line.extent; i += kGroup)
        std::memcpy(to + i * kWidth, group, sizeof group);
      std::memcpy(to + (line.extent - kGroup) * kWidth, group, sizeof group);
      return;
    }
  }
  for (; i < line.extent; ++i) move_cell<kWidth>(to + i * line.to, from + i * line.from, width);
}

template <int kWidth>
void copy_nest(const std::byte* from, std::byte* to, std::span<const Loop> loops, int64_t width) {
  const Loop outer = loops.front();
  if (loops.size() == 1) return copy_line<kWidth>(from, to, outer, width);
  for (int64_t i = 0; i < outer.extent; ++i) {
    if (loops.size() == 2) {
      copy_line<kWidth>(from + i * outer.from, to + i * outer.to, loops[1], width);
    } else {
      copy_nest<kWidth>(from + i * outer.from, to + i * outer.to, loops.subspan(1), width);
    }
  }
}

// Plain loops, in the order of the target.
void copy_in_order(const Copy& copy, int64_t cells) {
  const auto kernel = with_cell_width(copy.width, []<int kWidth>() { return &copy_nest<kWidth>; });
  const bool is_scattered = copy.width <= 16 && std::abs(copy.loops.back().from) >= kLineBytes;
  const int64_t cost = is_scattered ? kScatteredCost : 1;
  if (cycles_for(cost * cells, copy.width) < kMinParallelCycles) {
    return kernel(copy.from, copy.to, copy.loops, copy.width);
  }
  const Blocks blocks(copy.loops, ceil_div(kBlockBytes, cost * copy.width));
  const double cycles = cycles_for(cost * point_count(blocks.loops()), copy.width);
  parallel_for(blocks.count(), cycles, [&](int64_t begin, int64_t end) {
    Loops loops = blocks.loops();
    blocks.for_each(begin, end, [&](const Blocks::Block& block) {
      loops[0].extent = block.extent;
      kernel(copy.from + block.from, copy.to + block.to, loops, copy.width);
    });
  });
}

// Writes the offset along `stride` of each point of `loops`.
void fill_offsets(std::span<const Loop> loops, int64_t Loop::* stride, int64_t* offsets) {
  int64_t count = 1;
  offsets[0] = 0;
  for (size_t l = loops.size(); l-- > 0;) {
    const int64_t step = loops[l].*stride;
    const int64_t total = count * loops[l].extent;
    for (int64_t i = count; i < total; ++i) offsets[i] = offsets[i - count] + step;
    count = total;
  }
}

struct OffsetTable {
  int64_t from[kTableCells];
  int64_t to[kTableCells];
};

template <int kWidth>
void copy_listed(const std::byte* from, std::byte* to, const OffsetTable& table, int64_t count,
                 int64_t width) {
  for (int64_t i = 0; i < count; ++i)
    move_cell<kWidth>(to + table.to[i], from + table.from[i], width);
}

// For many short axes: the inner ones are unrolled into a table.
void copy_by_table(const Copy& copy, int64_t cells) {
  const auto kernel =
      with_cell_width(copy.width, []<int kWidth>() { return &copy_listed<kWidth>; });
  const Blocks blocks(copy.loops, std::min(kTableCells, cells / 4));
  OffsetTable table;
  fill_offsets(blocks.loops(), &Loop::from, table.from);
  fill_offsets(blocks.loops(), &Loop::to, table.to);
  const int64_t block_cells = point_count(blocks.loops());
  const int64_t inside = block_cells / blocks.loops()[0].extent;
  parallel_for(blocks.count(), cycles_for(block_cells, copy.width),
               [&](int64_t begin, int64_t end) {
                 blocks.for_each(begin, end, [&](const Blocks::Block& block) {
                   kernel(copy.from + block.from, copy.to + block.to, table, block.extent * inside,
                          copy.width);
                 });
               });
}

// One side of a tile: loops that are together contiguous along `stride`. The outermost may be cut.
struct TileSide {
  TileSide(int64_t Loop::* contiguous, int64_t run_bytes, int64_t width)
      : stride(contiguous), limit(std::clamp(run_bytes / width, kMinTileSide, kMaxTileSide)) {}

  int64_t Loop::* stride;
  int64_t limit;  // In cells.
  Loops loops;
  int64_t cells = 1;        // In a full tile.
  int64_t total_cells = 1;  // Before the cut.
  Loop steps = kOnce;       // From one tile to the next along the cut loop.
  bool closed = false;

  // Takes from `free` the loop that continues this side, or closes the side.
  void grow(Loops& free, int64_t width) {
    const Loop* next = std::find_if(
        free.begin(), free.end(), [&](const Loop& loop) { return loop.*stride == cells * width; });
    closed = next == free.end() || 2 * cells > limit;
    if (closed) return;
    Loop loop = *next;
    free.erase(static_cast<int>(next - free.begin()));
    total_cells = cells * loop.extent;
    if (total_cells > limit) {
      const int64_t length = limit / cells;
      steps = {ceil_div(loop.extent, length), loop.from * length, loop.to * length};
      loop.extent = length;
      closed = true;
    }
    cells *= loop.extent;
    loops.insert(0, loop);
  }
  int64_t cells_at(int64_t step) const { return std::min(cells, total_cells - step * cells); }

  // Whether this side steps over exactly the whole of `other`, in the tensor where that is a run.
  bool is_packed_with(const TileSide& other, int64_t width) const {
    return loops.size() == 1 && other.steps.extent == 1 &&
           loops[0].*other.stride == other.cells * width;
  }
};

// For transposes: tiles that are contiguous one way in the source and the other way in the target.
// Returns false if the copy has no such tiles of a useful size.
bool copy_by_tiles(const Copy& copy) {
  Loops outer = copy.loops;
  const TileRuns runs = copy.width <= 8 ? kShuffledRuns : kWideCellRuns;
  TileSide rows(&Loop::to, runs.write, copy.width);
  TileSide columns(&Loop::from, runs.read, copy.width);
  while (!rows.closed || !columns.closed) {
    const bool rows_next = columns.closed || (!rows.closed && rows.cells <= columns.cells);
    (rows_next ? rows : columns).grow(outer, copy.width);
  }
  if (rows.cells == 1 || columns.cells == 1 || rows.cells * columns.cells < kMinInnerCells) {
    return false;
  }
  int64_t row_offsets[kMaxTileSide];
  int64_t column_offsets[kMaxTileSide];
  fill_offsets(rows.loops, &Loop::from, row_offsets);
  fill_offsets(columns.loops, &Loop::to, column_offsets);
  const int last = outer.size() + 1;
  outer.push_back(columns.steps);
  outer.push_back(rows.steps);

  const Packing packing = rows.is_packed_with(columns, copy.width) && columns.cells <= rows.cells
                              ? Packing::kRows
                          : columns.is_packed_with(rows, copy.width) ? Packing::kColumns
                                                                     : Packing::kNone;
  const TileKernel kernel = tile_kernel(copy.width, packing);
  const double cycles = cycles_for(rows.cells * columns.cells, copy.width);
  parallel_for(point_count(outer), cycles, [&](int64_t begin, int64_t end) {
    for (Odometer at(outer, begin); begin < end; ++begin, at.advance()) {
      kernel({.from = copy.from + at.from(),
              .to = copy.to + at.to(),
              .row_offsets = row_offsets,
              .column_offsets = column_offsets,
              .rows = rows.cells_at(at.index(last)),
              .columns = columns.cells_at(at.index(last - 1)),
              .width = copy.width});
    }
  });
  return true;
}

void copy_trivial(Copy& copy) {
  Loops& loops = copy.loops;
  if (!loops.empty() && loops.back().from == copy.width && loops.back().to == copy.width) {
    copy.width *= loops.back().extent;
    loops.pop_back();
  }
  if (loops.empty()) return copy_bytes(copy.from, copy.to, copy.width);
  const int64_t cells = point_count(loops);
  if (loops.size() >= 2 && cells >= kMinCellsForTables && copy.width < kMaxTiledWidth) {
    if (copy_by_tiles(copy)) return;
    if (loops.back().extent < 8) return copy_by_table(copy, cells);
  }
  copy_in_order(copy, cells);
}

}  // namespace

void copy_strided(DType dtype, const void* from, void* to, std::span<const CopyAxis> axes) {
  Copy copy{static_cast<const std::byte*>(from), static_cast<std::byte*>(to), dtype_size(dtype)};
  if (std::ranges::any_of(axes, [](const CopyAxis& axis) { return axis.extent == 0; })) return;
  for (const CopyAxis& axis : axes) {
    if (axis.extent == 1) continue;
    insert_sorted(copy.loops, {axis.extent, axis.from * copy.width, axis.to * copy.width},
                  &Loop::to);
  }
  merge_neighbours(copy.loops);
  if (is_trivial(dtype)) return copy_trivial(copy);
  for_each_point(copy.loops, 0, 0, [&](int64_t source, int64_t target) {
    copy_elements(dtype, copy.to + target, copy.from + source, 1);
  });
}

Value transpose(const Value& x, std::span<const int64_t> permutation) {
  Shape shape;
  int64_t last_long_axis = -1;
  bool moves = false;
  for (const int64_t axis : permutation) {
    shape.push_back(x.shape()[axis]);
    if (shape.back() == 1) continue;
    moves |= axis < last_long_axis;
    last_long_axis = axis;
  }
  if (!moves || x.size() == 0) return x.view(0, shape);
  const Dims from = dense_strides(x.shape());
  const Dims to = dense_strides(shape);
  CopyAxes axes;
  for (int i = 0; i < shape.rank(); ++i) axes.push_back({shape[i], from[permutation[i]], to[i]});
  Value result(x.dtype(), shape);
  copy_strided(x.dtype(), x.data(), result.mutable_data(), axes);
  return result;
}

Value broadcast_to(const Value& x, const Shape& shape) {
  if (shape.num_elements() == x.size()) return x.view(0, shape);
  Value result(x.dtype(), shape);
  if (result.size() == 0) return result;
  const Dims from = broadcast_strides(x.shape(), shape);
  const Dims to = dense_strides(shape);
  CopyAxes axes;
  for (int i = 0; i < shape.rank(); ++i) axes.push_back({shape[i], from[i], to[i]});
  copy_strided(x.dtype(), x.data(), result.mutable_data(), axes);
  return result;
}

}  // namespace brook::compute
