#pragma once

// Tensors whose rows differ in length.

#include <cstdint>
#include <vector>

#include "brook/extension_type.h"
#include "brook/sparse.h"

namespace brook {

/// Row `i` is `values()` from `row_splits()[i]` up to `row_splits()[i + 1]`. The values may be
/// ragged in their turn. It is an extension type, whose spec has the number of rows but not their
/// lengths, and every elementwise op takes it.
///
/// With a `ragged_rank()` of 0 it is only its flat values: that is what one row of rank 1 is.
/// Factories throw `kInvalidArgument`, at once or when the graph runs, if the rows do not cover the
/// values in order. Their integer operands become int64.
class BROOK_API RaggedTensor {
 public:
  RaggedTensor() = default;
  /// From int64 splits, outermost first, that the caller knows to be right.
  explicit RaggedTensor(Tensor flat_values, Tensors nested_row_splits = {});
  static RaggedTensor from_row_splits(const Operand& values, const Operand& row_splits);
  static RaggedTensor from_row_splits(const RaggedTensor& values, const Operand& row_splits);
  static RaggedTensor from_row_lengths(const Operand& values, const Operand& row_lengths);
  /// `value_rowids` gives the row of each value, in ascending order.
  static RaggedTensor from_value_rowids(const Operand& values, const Operand& value_rowids,
                                        const Operand& nrows);
  /// The first `lengths[i]` items of each row of `padded`.
  static RaggedTensor from_tensor(const Operand& padded, const Operand& lengths);
  /// The sizes of `shape` from 1 to `ragged_rank` are ignored.
  static TypeSpec spec(DType dtype, const PartialShape& shape, int ragged_rank = 1);

  const Tensor& flat_values() const { return flat_values_; }
  const Tensors& nested_row_splits() const { return nested_row_splits_; }
  int ragged_rank() const { return static_cast<int>(nested_row_splits_.size()); }
  DType dtype() const { return flat_values_.dtype(); }
  /// `kUnknown` for each ragged axis.
  PartialShape static_shape() const;
  /// An int64 scalar.
  Tensor nrows() const;

  /// These five need a `ragged_rank()` of 1 or more.
  RaggedTensor values() const;
  const Tensor& row_splits() const;
  Tensor row_lengths() const;
  Tensor value_rowids() const;
  RaggedTensor operator[](const Operand& row) const;

  /// The same rows with as many other values.
  RaggedTensor with_flat_values(const Operand& flat_values) const;
  /// Pads each row to the length of the longest, with zeros or `default_value`.
  Tensor to_tensor() const;
  Tensor to_tensor(const Operand& default_value) const;
  SparseTensor to_sparse() const;

 private:
  friend const detail::StructType::Ptr& brook_reflect(detail::TypeTag<RaggedTensor>);

  Tensor flat_values_;
  Tensors nested_row_splits_;
};

BROOK_API const detail::StructType::Ptr& brook_reflect(detail::TypeTag<RaggedTensor>);

/// `ragged<int>({{3, 1, 4}, {}, {1, 5}})`.
template <Element T>
RaggedTensor ragged(const std::vector<std::vector<T>>& rows) {
  std::vector<T> values;
  std::vector<int64_t> splits = {0};
  for (const std::vector<T>& row : rows) {
    values.insert(values.end(), row.begin(), row.end());
    splits.push_back(static_cast<int64_t>(values.size()));
  }
  return RaggedTensor(tensor(values), {tensor(splits)});
}

/// Two ragged operands must have the same rows. A dense one is broadcast over the flat values, or
/// has an item for each row if its shape is [rows, 1, ...].
BROOK_API RaggedTensor unary_elementwise(const UnaryOp& op, const RaggedTensor& x);
BROOK_API RaggedTensor binary_elementwise(const BinaryOp& op, const RaggedTensor& x,
                                          const RaggedTensor& y);
BROOK_API RaggedTensor binary_elementwise(const BinaryOp& op, const RaggedTensor& x,
                                          const Operand& y);
BROOK_API RaggedTensor binary_elementwise(const BinaryOp& op, const Operand& x,
                                          const RaggedTensor& y);

/// The rows at `indices`, whose rank must be known.
BROOK_API RaggedTensor gather(const RaggedTensor& params, const Operand& indices);
/// The rows of `params` for each index, as in an embedding.
BROOK_API RaggedTensor gather(const Operand& params, const RaggedTensor& indices);
/// Axis 0 appends the rows, and axis 1 joins them one by one.
BROOK_API RaggedTensor concat(const std::vector<RaggedTensor>& parts, int axis);

/// Along axis 1, over each row, or axis 0, over each position. `x` has a `ragged_rank()` of 1. An
/// empty row gives the reduction's identity, and NaN as its mean.
BROOK_API Tensor reduce_sum(const RaggedTensor& x, int axis);
BROOK_API Tensor reduce_mean(const RaggedTensor& x, int axis);
BROOK_API Tensor reduce_prod(const RaggedTensor& x, int axis);
BROOK_API Tensor reduce_max(const RaggedTensor& x, int axis);
BROOK_API Tensor reduce_min(const RaggedTensor& x, int axis);

}  // namespace brook
