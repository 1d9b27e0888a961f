// Making ragged tensors, and reading their parts.

#include "brook/ragged.h"

#include <utility>

#include "api/checks.h"
#include "core/errors.h"
#include "frontend/types/rows.h"
#include "graph/apply.h"

namespace brook {

using types::as_int64;

RaggedTensor::RaggedTensor(Tensor flat_values, Tensors nested_row_splits)
    : flat_values_(std::move(flat_values)), nested_row_splits_(std::move(nested_row_splits)) {
  if (flat_values_.rank() == 0) {
    throw invalid_argument("the values of a ragged tensor must have rank 1 or more, got a scalar");
  }
  for (const Tensor& splits : nested_row_splits_) {
    if (splits.dtype() != DType::kInt64 || !splits.static_shape().is_compatible_with({kUnknown}) ||
        splits.dim(0) == 0) {
      throw invalid_argument("row splits must be an int64 vector that is not empty, but are {}{}",
                             splits.dtype(), splits.static_shape());
    }
  }
}

RaggedTensor RaggedTensor::from_row_splits(const RaggedTensor& values, const Operand& row_splits) {
  Tensors nested = values.nested_row_splits_;
  nested.insert(nested.begin(), as_int64(row_splits, 1, "row_splits"));
  RaggedTensor result(values.flat_values_, std::move(nested));
  Tensor& splits = result.nested_row_splits_[0];
  splits = checked(splits, equal(splits[0], 0), "row splits must start at 0");
  splits = checked(splits, result.row_lengths() >= 0,
                   "row splits must not decrease, nor a row's length be negative");
  splits = checked(splits, equal(splits[-1], values.nrows()),
                   "the rows must hold as many values as there are");
  return result;
}

RaggedTensor RaggedTensor::from_row_splits(const Operand& values, const Operand& row_splits) {
  return from_row_splits(RaggedTensor(values.tensor()), row_splits);
}

RaggedTensor RaggedTensor::from_row_lengths(const Operand& values, const Operand& row_lengths) {
  return from_row_splits(values,
                         types::splits_from_lengths(as_int64(row_lengths, 1, "row_lengths")));
}

RaggedTensor RaggedTensor::from_value_rowids(const Operand& values, const Operand& value_rowids,
                                             const Operand& nrows) {
  Tensor ids = as_int64(value_rowids, 1, "value_rowids");
  const Tensor count = as_int64(nrows, 0, "nrows");
  const Tensor between_bounds = concat({tensor<int64_t>({0}), ids}, 0);
  ids = checked(ids, (types::lengths_from_splits(between_bounds) >= 0) & (ids < count),
                "value_rowids must ascend, from 0 or more to less than nrows");
  return from_row_lengths(values, unsorted_segment_sum(ones_like(ids), ids, count));
}

RaggedTensor RaggedTensor::from_tensor(const Operand& padded, const Operand& lengths) {
  Tensor counts = as_int64(lengths, 1, "lengths");
  padded.tensor().static_shape().with_rank_at_least(2);
  const Tensor sizes = shape_of(padded, DType::kInt64);
  counts = checked(counts, equal(types::first_size(counts), sizes[0]),
                   "there must be a length for each row");
  counts = checked(counts, (counts >= 0) & (counts <= sizes[1]),
                   "each length must be within the padded rows");
  const Tensor is_kept = range(sizes[1]) < expand_dims(counts, 1);
  return RaggedTensor(gather_nd(padded, where(is_kept)), {types::splits_from_lengths(counts)});
}

PartialShape RaggedTensor::static_shape() const {
  const PartialShape flat = flat_values_.static_shape();
  if (ragged_rank() == 0) return flat;
  const int64_t splits = row_splits().dim(0);
  return PartialShape{splits == kUnknown ? kUnknown : splits - 1} +
         PartialShape::unknown(ragged_rank()) + flat.slice(1);
}

Tensor RaggedTensor::nrows() const {
  return ragged_rank() == 0 ? types::first_size(flat_values_) : types::first_size(row_splits()) - 1;
}

const Tensor& RaggedTensor::row_splits() const {
  if (ragged_rank() == 0) {
    throw invalid_argument("this ragged tensor has no ragged axis; use its flat_values()");
  }
  return nested_row_splits_[0];
}

RaggedTensor RaggedTensor::values() const {
  row_splits();
  return RaggedTensor(flat_values_, {nested_row_splits_.begin() + 1, nested_row_splits_.end()});
}

Tensor RaggedTensor::row_lengths() const { return types::lengths_from_splits(row_splits()); }
Tensor RaggedTensor::value_rowids() const { return types::rowids_from_splits(row_splits()); }

RaggedTensor RaggedTensor::operator[](const Operand& row) const {
  row_splits();
  const Tensor index = as_int64(row, 0, "the index of a row");
  return gather(*this, where(index < 0, index + nrows(), index));
}

RaggedTensor RaggedTensor::with_flat_values(const Operand& flat_values) const {
  RaggedTensor result(flat_values.tensor(), nested_row_splits_);
  const int64_t before = flat_values_.dim(0);
  const int64_t after = result.flat_values_.dim(0);
  if (before != kUnknown && after != kUnknown && before != after) {
    throw invalid_argument("the rows hold {} values, but got {}", before, after);
  }
  return result;
}

Tensor RaggedTensor::to_tensor() const { return to_tensor(types::blank(dtype())); }

Tensor RaggedTensor::to_tensor(const Operand& default_value) const {
  if (ragged_rank() == 0) return flat_values_;
  Operands inputs = {tensor<int64_t>(-1), flat_values_, default_value};
  for (const Tensor& splits : nested_row_splits_) inputs.push_back(splits);
  return op("RaggedTensorToTensor", inputs,
            {{"row_partition_types", std::vector<std::string>(ragged_rank(), "ROW_SPLITS")}});
}

SparseTensor RaggedTensor::to_sparse() const {
  row_splits();
  Operands inputs = nested_row_splits_;
  inputs.push_back(flat_values_);
  const Tensors parts = apply_op("RaggedTensorToSparse", inputs);
  return {parts[0], parts[1], parts[2]};
}

}  // namespace brook
