#include "compute/strided/tile.h"

#include <algorithm>

#include "compute/strided/cell.h"
#include "compute/strided/loops.h"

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
      const bool starts_line = width > 8 && c * width % kLineBytes < width;
      for (int64_t r = 0; r < tile.rows; ++r) {
        if (starts_line) __builtin_prefetch(from + tile.row_offsets[r] + width + kLineBytes, 0, 2);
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
      if (column * kWidth % kLineBytes == 0) {  // Too many rows for the processor to follow.
#pragma GCC unroll 16
        for (int i = 0; i < kSide; ++i) {
          __builtin_prefetch(from + tile.row_offsets[r + i] + kLineBytes, 0, 2);
        }
      }
      transpose_vectors<kSide>(d, vectors);
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) {
        hn::StoreU(hn::BitCast(bytes, vectors[i]), bytes, to + tile.column_offsets[c + i]);
      }
    }
  }
}

// Cells may be misaligned for `T`, but these accesses do not need alignment.
template <class T>
T* cells_at(const std::byte* base, int64_t offset) {
  return reinterpret_cast<T*>(const_cast<std::byte*>(base) + offset);
}

// For packed rows of two or three cells, such as pixels, which no square fits.
template <class T>
void unzip_rows(const Tile& tile) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t rows = tile.rows;
  if (tile.columns < 2 || tile.columns > 3 || rows < lanes) return transpose_squares<T>(tile);
  const bool has_third = tile.columns == 3;
  const T* from = cells_at<T>(tile.from, 0);
  T* first = cells_at<T>(tile.to, tile.column_offsets[0]);
  T* second = cells_at<T>(tile.to, tile.column_offsets[1]);
  T* third = cells_at<T>(tile.to, tile.column_offsets[tile.columns - 1]);
  for (int64_t row = 0; row < rows; row += lanes) {
    const int64_t r = std::min(row, rows - lanes);
    hn::Vec<decltype(d)> x, y, z;
    if (has_third) {
      hn::LoadInterleaved3(d, from + 3 * r, x, y, z);
      hn::StoreU(z, d, third + r);
    } else {
      hn::LoadInterleaved2(d, from + 2 * r, x, y);
    }
    hn::StoreU(x, d, first + r);
    hn::StoreU(y, d, second + r);
  }
}

// The reverse, for packed columns.
template <class T>
void zip_rows(const Tile& tile) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t columns = tile.columns;
  if (tile.rows < 2 || tile.rows > 3 || columns < lanes) return transpose_squares<T>(tile);
  const bool has_third = tile.rows == 3;
  T* to = cells_at<T>(tile.to, 0);
  const T* first = cells_at<T>(tile.from, tile.row_offsets[0]);
  const T* second = cells_at<T>(tile.from, tile.row_offsets[1]);
  const T* third = cells_at<T>(tile.from, tile.row_offsets[tile.rows - 1]);
  for (int64_t column = 0; column < columns; column += lanes) {
    const int64_t c = std::min(column, columns - lanes);
    const auto x = hn::LoadU(d, first + c);
    const auto y = hn::LoadU(d, second + c);
    if (has_third) {
      hn::StoreInterleaved3(x, y, hn::LoadU(d, third + c), d, to + 3 * c);
    } else {
      hn::StoreInterleaved2(x, y, d, to + 2 * c);
    }
  }
}

#endif

TileKernel select_tile_kernel(int64_t width, [[maybe_unused]] Packing packing) {
  return with_cell_width(width, [&]<int kWidth>() -> TileKernel {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kWidth == 1 || kWidth == 4) {
      if (packing == Packing::kRows) return unzip_rows<hwy::UnsignedFromSize<kWidth>>;
      if (packing == Packing::kColumns) return zip_rows<hwy::UnsignedFromSize<kWidth>>;
    }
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

TileKernel tile_kernel(int64_t width, Packing packing) {
  return HWY_DYNAMIC_DISPATCH(select_tile_kernel)(width, packing);
}

}  // namespace brook::compute
#endif
