#pragma once

// Finding elements: those that are set, those that are equal, and their places in sorted rows.

#include <cstdint>
#include <vector>

#include "core/value.h"

namespace brook::compute {

// The coordinates of the elements that are not zero, as an int64 matrix with a row for each. `x` is
// numeric or bool.
Value find_nonzero(const Value& x);

// Groups are numbered in the order in which they first appear.
struct Groups {
  std::vector<int64_t> group_of_row;
  std::vector<int64_t> first_row;
};

// Groups the equal rows of `x`, which is `count` rows of adjacent numbers, bools or strings. As
// with `==`, the two zeros are equal and a NaN equals nothing.
Groups group_equal_rows(const Value& x, int64_t count);

enum class Side { kBeforeEqual, kAfterEqual };

// For each element of the matrix `values`, the int64 place at which it would go in the same row of
// the matrix `sorted`. Both have one dtype: a real one, bool or string.
Value search_sorted(const Value& sorted, const Value& values, Side side);

}  // namespace brook::compute
