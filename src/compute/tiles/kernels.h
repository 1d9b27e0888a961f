#pragma once

// Loops over a dense tile of `rows` by `columns` floats.

#include <cstdint>

namespace brook::compute::tiles {

// Fills each row with its element of `column`.
void repeat_each(const float* column, float* tile, int64_t rows, int64_t columns);
void sum_each_row(const float* tile, float* column, int64_t rows, int64_t columns);
// Adds the sum of each column to its element of `row`.
void add_columns(const float* tile, float* row, int64_t rows, int64_t columns);

}  // namespace brook::compute::tiles
