#pragma once

#include <cstddef>
#include <cstdint>

namespace brook::compute {

// A matrix of cells to transpose. Its rows are contiguous in the source and its columns in the
// target; tables say where each begins, so either may span several short axes.
struct Tile {
  const std::byte* from;
  std::byte* to;
  const int64_t* row_offsets;     // In bytes, from `from`.
  const int64_t* column_offsets;  // In bytes, from `to`.
  int64_t rows;
  int64_t columns;
  int64_t width;  // Of a cell, in bytes.
};

using TileKernel = void (*)(const Tile&);

// Whether the rows, or the columns, of every tile follow each other without a gap.
enum class Packing { kNone, kRows, kColumns };

// The kernel of this processor for cells of `width` bytes.
TileKernel tile_kernel(int64_t width, Packing packing);

}  // namespace brook::compute
