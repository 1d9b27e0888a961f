#pragma once

// Row splits: row i of a ragged tensor holds the items from splits[i] up to splits[i + 1].

#include <cstdint>
#include <vector>

#include "core/value.h"

namespace brook::ops {

// Throws kInvalidArgument unless `splits` is a vector that starts at 0 and never falls.
std::vector<int64_t> row_splits(const Value& splits);
// It must also end at `items`.
std::vector<int64_t> row_splits(const Value& splits, int64_t items);

// How many rows splits of this shape describe, or kUnknown.
int64_t rows_of_splits(const PartialShape& splits);

}  // namespace brook::ops
