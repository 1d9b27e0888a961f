#include "compute/contraction/passes.h"

#include <array>
#include <utility>

namespace brook::compute::contraction {
namespace {

using Position = Pass::Position;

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

}  // namespace

std::vector<Pass> broadcast_passes(const Scheme& scheme, const TableSizes& sizes,
                                   const TileShape& tile, bool goes_down) {
  std::array nest = {Tiling(&Position::column, 1, 1), Tiling(&Position::row, sizes.rows, tile.rows),
                     Tiling(&Position::strip, sizes.strips, tile.width)};
  if (nest[1].tiles > 1 && (nest[2].tiles == 1 || goes_down)) std::swap(nest[1], nest[2]);
  return passes_over(nest, [&](const Position& size) {
    const BroadcastKernels& kernels = *scheme.broadcast;
    return (sizes.is_narrow ? kernels.narrow : kernels.tile[size.strip - 1])[size.row - 1];
  });
}

std::vector<Pass> paired_passes(const Scheme& scheme, const TableSizes& sizes) {
  const PairedKernels& kernels = *scheme.paired;
  const bool is_batch = scheme.along == LanesAlong::kBatch;
  const int side = is_batch && sizes.is_narrow ? 1 : kernels.max_side;
  // The longer side goes outside, so that each of its tiles is fetched once.
  Tiling longer(&Position::row, sizes.rows, side);
  Tiling shorter(&Position::column, sizes.columns, side);
  if (shorter.tiles > longer.tiles) std::swap(longer, shorter);
  const bool is_wide = is_batch && !sizes.is_narrow && sizes.rows * sizes.columns == 1;
  const Tiling strips(&Position::strip, is_batch ? sizes.strips : 1, is_wide ? kMaxStrips : 1);
  // By the whole contraction, not the box, since it changes the order of the sum.
  const Sizes whole(scheme.axes);
  const bool is_dot = !is_batch && whole.rows * whole.columns == 1;
  const std::array nest = shorter.tiles > 1              ? std::array{strips, longer, shorter}
                          : strips.tiles >= 4 || is_wide ? std::array{shorter, longer, strips}
                                                         : std::array{strips, shorter, longer};
  return passes_over(nest, [&](const Position& size) {
    if (is_batch && sizes.is_narrow) return kernels.narrow_batch;
    if (is_wide) return kernels.wide_batch[size.strip - 1];
    if (is_dot) return kernels.dot;
    return (is_batch ? kernels.batch : kernels.sum)[size.column - 1][size.row - 1];
  });
}

void fold_batches(std::vector<Pass>& passes, Axes& batches) {
  if (batches.empty() || count_tiles(passes) > kTilesToFold) return;
  const Axis batch = take_first(batches);
  for (const Pass& pass : std::exchange(passes, {})) {
    for (int i = 0; i < pass.count; ++i) {
      passes.push_back(
          {.kernel = pass.kernel,
           .first = {pass.first.row + i * pass.step.row, 0, pass.first.strip + i * pass.step.strip},
           .count = static_cast<int>(batch.extent),
           .batch = moved({}, batch, 1)});
    }
  }
}

int64_t count_tiles(const std::vector<Pass>& passes) {
  int64_t tiles = 0;
  for (const Pass& pass : passes) tiles += pass.count;
  return tiles;
}

}  // namespace brook::compute::contraction
