#include "ops/sparse/splits.h"

#include "ops/op.h"

namespace brook::ops {

std::vector<int64_t> row_splits(const Value& splits) {
  require_rank(splits, 1, "row splits");
  if (splits.size() == 0 || splits.int_at(0) != 0)
    throw invalid_argument("row splits must start with 0");
  std::vector<int64_t> out(splits.size());
  for (int64_t i = 1; i < splits.size(); ++i) {
    out[i] = splits.int_at(i);
    if (out[i] < out[i - 1]) {
      throw invalid_argument("row splits must be sorted, but {} follows {}", out[i], out[i - 1]);
    }
  }
  return out;
}

std::vector<int64_t> row_splits(const Value& splits, int64_t items) {
  std::vector<int64_t> out = row_splits(splits);
  if (out.back() != items) {
    throw invalid_argument("row splits must end with {}, the number of items, got {}", items,
                           out.back());
  }
  return out;
}

int64_t rows_of_splits(const PartialShape& splits) {
  return std::max<int64_t>(splits.with_rank(1).dim(0) - 1, kUnknown);
}

}  // namespace brook::ops
