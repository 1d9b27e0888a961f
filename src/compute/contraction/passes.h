#pragma once

// The order in which register tiles cover a box.

#include <algorithm>
#include <vector>

#include "compute/contraction/scheme.h"

namespace brook::compute::contraction {

// The tiles along one table: as few as `most` allows, and as equal as can be.
struct Tiling {
  Tiling(int Pass::Position::* table, size_t entries, int most)
      : table(table),
        tiles(static_cast<int>(ceil_div(static_cast<int64_t>(entries), most))),
        size(static_cast<int>(entries) / tiles),
        larger(static_cast<int>(entries) % tiles) {}

  int start_of(int tile) const { return tile * size + std::min(tile, larger); }
  int size_of(int tile) const { return size + (tile < larger ? 1 : 0); }

  int Pass::Position::* table;
  int tiles;
  int size;
  int larger;  // So many tiles, the first ones, have one entry more.
};

// The entries in the tables of a box.
struct TableSizes {
  size_t rows;
  size_t columns;
  size_t strips;
  bool is_narrow;  // The lanes do not fill a vector.
};

// Each pass goes across the strips with one tile of rows, unless it `goes_down` the rows.
std::vector<Pass> broadcast_passes(const Scheme& scheme, const TableSizes& sizes,
                                   const TileShape& tile, bool goes_down);
std::vector<Pass> paired_passes(const Scheme& scheme, const TableSizes& sizes);

// If the passes have too few tiles to be worth a call for each batch, takes the first axis out of
// `batches` and makes each tile a pass along it.
void fold_batches(std::vector<Pass>& passes, Axes& batches);

int64_t count_tiles(const std::vector<Pass>& passes);

}  // namespace brook::compute::contraction
