#include "frontend/types/rows.h"

#include "brook/array.h"
#include "brook/math.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook::types {

Tensor as_int64(const Operand& x, int rank, std::string_view name) {
  const Tensor given = x.tensor(DType::kInt64);
  if (!is_integer(given.dtype()) || (given.rank() != kUnknown && given.rank() != rank)) {
    throw invalid_argument("{} must be integers of rank {}, but is {}{}", name, rank, given.dtype(),
                           given.static_shape());
  }
  return given.dtype() == DType::kInt64 ? given : cast(given, DType::kInt64);
}

Tensor blank(DType dtype) { return to_tensor(Value::zeros(dtype, {})); }

Tensor first_size(const Tensor& x) {
  return x.dim(0) != kUnknown ? tensor(x.dim(0)) : shape_of(x, DType::kInt64)[0];
}

Tensor splits_from_lengths(const Tensor& lengths) {
  return concat({tensor<int64_t>({0}), cumsum(lengths)}, 0);
}

Tensor lengths_from_splits(const Tensor& splits) {
  return subscript(splits, {Subscript(1, std::nullopt)}) -
         subscript(splits, {Subscript(std::nullopt, -1)});
}

Tensor rowids_from_splits(const Tensor& splits) {
  const Tensor ends = expand_dims(subscript(splits, {Subscript(1, std::nullopt)}), 0);
  const Tensor positions = expand_dims(range(splits[-1]), 0);
  return op("UpperBound", {ends, positions}, {{"out_type", DType::kInt64}})[0];
}

}  // namespace brook::types
