#pragma once

// What the dense and the sparse segment reductions share.

#include "compute/rows.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {

using Ids = std::span<const int64_t>;

struct RowPairs {
  Ids from;  // Empty for 0, 1, 2 and so on.
  Ids to;    // A pair with a negative target is skipped.
};

// A scatter whose rows are what follows the first axis of `to`.
void combine_rows(compute::Combine combine, const Value& from, RowPairs pairs, Value& to);

// Throws unless every id is in [0, limit).
void require_ids_below(Ids ids, int64_t limit, std::string_view name);
// Throws unless the ids are sorted and not negative. Returns one more than the last.
int64_t count_sorted_segments(Ids ids);
// The value of a scalar that must not be negative.
int64_t row_count(const Value& x, std::string_view name);

// `rows`, then the axes of `data` after its first.
Shape with_rows(int64_t rows, const Value& data);
PartialShape with_rows(int64_t rows, const PartialShape& data);

// The half types as float32, in which rows are added up and multiplied.
Value widened(const Value& x);

enum class Average { kNone, kMean, kSqrtN };

// Divides each row of `x` by the number of `ids` that name it, or by the root of that number.
Value averaged(Average average, const Value& x, Ids ids);

}  // namespace brook::ops::math
