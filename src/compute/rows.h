#pragma once

// The one gather and the one scatter. Both see a tensor as numbered rows of adjacent elements, take
// any dtype, and trust their caller to have checked the row numbers.

#include <cstdint>
#include <span>

#include "compute/combine.h"
#include "core/function_ref.h"
#include "core/value.h"

namespace brook::compute {

// In place of a row number: a gather gives zeros for it. A scatter skips every negative number.
inline constexpr int64_t kNoRow = -1;

// The source is [batches, outer, source_rows, width], the row numbers are [batches, count] and the
// result is [batches, outer, count, width].
struct GatherLayout {
  int64_t batches = 1;
  int64_t outer = 1;
  int64_t source_rows = 0;
  int64_t width = 1;
};

void gather_rows(Value& to, const Value& from, std::span<const int64_t> rows,
                 const GatherLayout& layout);

// Combines row `sources[i]` of `from`, or row `i` if there are no `sources`, into row `rows[i]` of
// `to`, in order. A `from` of one element stands for all. Adding bools is "or", and adding strings
// joins them. Throws, with `to` unchanged, for an operation that the dtype lacks and for an integer
// division by zero.
void scatter_rows(Combine combine, Value& to, const Value& from, std::span<const int64_t> rows,
                  int64_t width, std::span<const int64_t> sources = {});

// Calls `visit(i)` for each `i` whose row is not negative, at a cost of about `cycles_each`. Calls
// for one row come in order from one thread, so they may update it.
void visit_rows(std::span<const int64_t> rows, double cycles_each,
                FunctionRef<void(int64_t i)> visit);

}  // namespace brook::compute
