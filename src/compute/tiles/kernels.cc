#include "compute/tiles/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/tiles/kernels.cc"
#include <hwy/foreach_target.h>

#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

using namespace hwy::HWY_NAMESPACE;

void repeat_each_of_tile(const float* column, float* tile, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, tile += columns) {
    const float value = column[row];
    for_lanes<float>(0, columns,
                     [&](auto d, int64_t i) HWY_ATTR { StoreU(Set(d, value), d, tile + i); });
  }
}

// Long rows are halved, which keeps the rounding error from growing with their length.
float sum_of(const float* row, int64_t count) {
  constexpr ScalableTag<float> kTag;
  constexpr auto kLanes = static_cast<int64_t>(MaxLanes(kTag));
  if (count > 256 * kLanes)
    return sum_of(row, count / 2) + sum_of(row + count / 2, count - count / 2);
  auto even = Zero(kTag);
  auto odd = Zero(kTag);
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even += LoadU(kTag, row + i);
    odd += LoadU(kTag, row + i + kLanes);
  }
  float sum = i > 0 ? GetLane(SumOfLanes(kTag, even + odd)) : 0;
  for (; i < count; ++i) sum += row[i];
  return sum;
}

void sum_each_row_of_tile(const float* tile, float* column, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) column[row] = sum_of(tile + row * columns, columns);
}

void add_columns_of_tile(const float* tile, float* row, int64_t rows, int64_t columns) {
  for_lanes<float>(0, columns, [&](auto d, int64_t i) HWY_ATTR {
    auto sum = LoadU(d, tile + i);
    for (int64_t r = 1; r < rows; ++r) sum += LoadU(d, tile + r * columns + i);
    StoreU(sum + LoadU(d, row + i), d, row + i);
  });
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {

HWY_EXPORT(repeat_each_of_tile);
HWY_EXPORT(sum_each_row_of_tile);
HWY_EXPORT(add_columns_of_tile);

void tiles::repeat_each(const float* column, float* tile, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(repeat_each_of_tile)(column, tile, rows, columns);
}

void tiles::sum_each_row(const float* tile, float* column, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(sum_each_row_of_tile)(tile, column, rows, columns);
}

void tiles::add_columns(const float* tile, float* row, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(add_columns_of_tile)(tile, row, rows, columns);
}

}  // namespace brook::compute
#endif
