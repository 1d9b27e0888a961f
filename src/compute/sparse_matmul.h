#pragma once

#include <cstdint>
#include <span>

#include "core/value.h"

namespace brook::compute {

// Adds to the matrix `out` the product of a sparse matrix, with `values[i]` at (`rows[i]`,
// `columns[i]`), and the matrix `dense`. Takes float32, float64, the complex dtypes, int32 and
// int64. Each row sums its entries in order. Trusts its caller.
void add_sparse_product(Value& out, std::span<const int64_t> rows, std::span<const int64_t> columns,
                        const Value& values, const Value& dense);

}  // namespace brook::compute
