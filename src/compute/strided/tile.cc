#include "compute/strided/tile.h"

#include <algorithm>

#include "compute/strided/cell.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/strided/tile.cc"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

template <int kWidth>
void transpose_cells(const Tile& whole) {
  const Tile tile = whole;  // A copy, which the stores cannot alias.
  const int64_t width = kWidth > 0 ? kWidth : tile.width;
  if (tile.rows >= tile.columns || tile.rows >= 8) {
    for (int64_t c = 0; c < tile.columns; ++c) {
      const std::byte* from = tile.from + c * width;
      std::byte* to = tile.to + tile.column_offsets[c];
      for (int64_t r = 0; r < tile.rows; ++r) {
        move_cell<kWidth>(to + r * width, from + tile.row_offsets[r], width);
      }
    }
    return;
  }
  for (int64_t r = 0; r < tile.rows; ++r) {
    const std::byte* from = tile.from + tile.row_offsets[r];
    std::byte* to = tile.to + r * width;
    for (int64_t c = 0; c < tile.columns; ++c) {
      move_cell<kWidth>(to + tile.column_offsets[c], from + c * width, width);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

// Each round rotates the bits of an element's (vector, lane) index by one place, so log2(kSide)
// rounds swap the two.
template <int kSide, int kRound = 1, class D>
HWY_INLINE void transpose_vectors(D d, hn::Vec<D> (&vectors)[kSide]) {
  hn::Vec<D> unzipped[kSide];
#pragma GCC unroll 8
  for (int i = 0; i < kSide / 2; ++i) {
    unzipped[i] = hn::ConcatEven(d, vectors[2 * i + 1], vectors[2 * i]);
    unzipped[i + kSide / 2] = hn::ConcatOdd(d, vectors[2 * i + 1], vectors[2 * i]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) vectors[i] = unzipped[i];
  if constexpr (2 * kRound < kSide) transpose_vectors<kSide, 2 * kRound>(d, vectors);
}

// Covers the tile with the largest squares that fit. The last of each row and column overlaps its
// neighbour, so there are no tails. Cells may be misaligned for `T`, so they travel as bytes.
template <class T, int kSide = std::min<int>(16, HWY_MAX_BYTES / sizeof(T))>
void transpose_squares(const Tile& whole) {
  constexpr int64_t kWidth = sizeof(T);
  if (whole.rows < kSide || whole.columns < kSide) {
    if constexpr (kSide > 4 && kSide * kWidth > 8) {
      return transpose_squares<T, kSide / 2>(whole);
    } else {
      return transpose_cells<kWidth>(whole);
    }
  }
  const Tile tile = whole;
  const hn::FixedTag<T, kSide> d;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  for (int64_t column = 0; column < tile.columns; column += kSide) {
    const int64_t c = std::min(column, tile.columns - kSide);
    const auto* from = reinterpret_cast<const uint8_t*>(tile.from) + c * kWidth;
    for (int64_t row = 0; row < tile.rows; row += kSide) {
      const int64_t r = std::min(row, tile.rows - kSide);
      auto* to = reinterpret_cast<uint8_t*>(tile.to) + r * kWidth;
      hn::Vec<decltype(d)> vectors[kSide];
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) {
        vectors[i] = hn::BitCast(d, hn::LoadU(bytes, from + tile.row_offsets[r + i]));
      }
      transpose_vectors<kSide>(d, vectors);
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) {
        hn::StoreU(hn::BitCast(bytes, vectors[i]), bytes, to + tile.column_offsets[c + i]);
      }
    }
  }
}

#endif

TileKernel select_tile_kernel(int64_t width) {
  return with_cell_width(width, []<int kWidth>() -> TileKernel {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kWidth >= 1 && kWidth <= 8)
      return transpose_squares<hwy::UnsignedFromSize<kWidth>>;
#endif
    return transpose_cells<kWidth>;
  });
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {

HWY_EXPORT(select_tile_kernel);

TileKernel tile_kernel(int64_t width) { return HWY_DYNAMIC_DISPATCH(select_tile_kernel)(width); }

}  // namespace brook::compute
#endif
