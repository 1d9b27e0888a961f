#pragma once

// Combining rows of one tensor into rows of another: segment reductions and counts.

#include <cstdint>
#include <span>

#include "compute/combine.h"
#include "core/value.h"

namespace brook::compute {

struct RowPairs {
  std::span<const int64_t> from;  // Empty for 0, 1, 2 and so on.
  std::span<const int64_t> to;    // A pair with a negative target is skipped.
};

// Combines row `pairs.from[i]` of `from` into row `pairs.to[i]` of `to`, in the order of i. A row
// is what follows the first axis of `to`, and `from` is read as rows of that size. Trusts its
// caller.
void combine_rows(Combine combine, const Value& from, RowPairs pairs, Value& to);

}  // namespace brook::compute
