#include "compute/segments.h"

#include "core/parallel.h"

namespace brook::compute {
namespace {

// Calls `body(source, target)` for the pairs whose target is in [begin, end).
template <class Body>
void for_each_pair(RowPairs pairs, int64_t begin, int64_t end, const Body& body) {
  for (size_t i = 0; i < pairs.to.size(); ++i) {
    const int64_t target = pairs.to[i];
    if (target < begin || target >= end) continue;
    body(pairs.from.empty() ? static_cast<int64_t>(i) : pairs.from[i], target);
  }
}

// Counts and sums of scalars are common, and a call for each element would dominate them.
template <class T>
void add_elements(const Value& from, RowPairs pairs, Value& to) {
  for_each_pair(pairs, 0, to.size(),
                [in = from.data<T>(), out = to.mutable_data<T>()](int64_t source, int64_t target) {
                  out[target] += in[source];
                });
}

}  // namespace

void combine_rows(Combine combine, const Value& from, RowPairs pairs, Value& to) {
  if (to.size() == 0) return;
  const int64_t rows = to.dim(0);
  const int64_t width = to.size() / rows;
  if (width == 1 && combine == Combine::kAdd) {
    if (to.dtype() == DType::kFloat32) return add_elements<float>(from, pairs, to);
    if (to.dtype() == DType::kFloat64) return add_elements<double>(from, pairs, to);
    if (to.dtype() == DType::kInt32) return add_elements<uint32_t>(from, pairs, to);
    if (to.dtype() == DType::kInt64) return add_elements<uint64_t>(from, pairs, to);
  }
  const CombineRow row = combine_row(combine, to.dtype());
  const int64_t row_bytes = width * dtype_size(to.dtype());
  // Each thread owns a range of targets and reads all the pairs, so no order of updates changes.
  const double cycles =
      static_cast<double>(pairs.to.size()) * (20 + static_cast<double>(width) / 2);
  const int parts = cycles < kMinParallelCycles ? 1 : max_threads();
  const int64_t share = ceil_div(rows, parts);
  parallel_for(parts, cycles / parts, [&](int64_t begin, int64_t end) {
    for_each_pair(pairs, begin * share, end * share, [&](int64_t source, int64_t target) {
      row(to.mutable_data() + target * row_bytes, from.data() + source * row_bytes, width);
    });
  });
}

}  // namespace brook::compute
