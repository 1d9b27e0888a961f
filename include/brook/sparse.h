#pragma once

// Tensors that are mostly zero.

#include "brook/extension_type.h"

namespace brook {

/// Element `indices[i]` is `values[i]`, and the others are zero. It is an extension type, whose
/// spec has the dense shape but not the number of elements.
class BROOK_API SparseTensor {
 public:
  SparseTensor() = default;
  /// `indices` is a matrix with a row for each of `values` and a column for each size in
  /// `dense_shape`. Both become int64. The ops that use them check their bounds.
  SparseTensor(const Operand& indices, const Operand& values, const Operand& dense_shape);
  /// The elements of `x` that are not zero.
  static SparseTensor from_dense(const Operand& x);
  static TypeSpec spec(DType dtype, const PartialShape& shape);

  const Tensor& indices() const { return indices_; }
  const Tensor& values() const { return values_; }
  const Tensor& dense_shape() const { return dense_shape_; }
  DType dtype() const { return values_.dtype(); }
  /// What is known of `dense_shape()`.
  PartialShape static_shape() const;

  SparseTensor with_values(const Operand& values) const;
  /// The same elements in row-major order.
  SparseTensor reordered() const;

 private:
  friend const detail::StructType::Ptr& brook_reflect(detail::TypeTag<SparseTensor>);

  Tensor indices_;
  Tensor values_;
  Tensor dense_shape_;
  PartialShape shape_ = PartialShape::unknown();
};

BROOK_API const detail::StructType::Ptr& brook_reflect(detail::TypeTag<SparseTensor>);

/// Throws `kInvalidArgument` for an index that is out of bounds or repeated.
BROOK_API Tensor to_dense(const SparseTensor& x);
BROOK_API Tensor to_dense(const SparseTensor& x, const Operand& default_value);

BROOK_API SparseTensor cast(const SparseTensor& x, DType dtype);
BROOK_API SparseTensor reshape(const SparseTensor& x, const Operand& shape);
BROOK_API SparseTensor transpose(const SparseTensor& x, const Operand& permutation);
BROOK_API Tensor reduce_sum(const SparseTensor& x, const Axes& axes = Axes::all(),
                            ReduceOptions = {});
/// Of a sparse matrix and a dense one.
BROOK_API Tensor matmul(const SparseTensor& a, const Operand& b);

BROOK_API SparseTensor operator-(const SparseTensor& x);
BROOK_API SparseTensor operator+(const SparseTensor& x, const SparseTensor& y);
/// `y` has the shape of `x`.
BROOK_API Tensor operator+(const SparseTensor& x, const Operand& y);
/// `y` is broadcast to the shape of `x`, and only the listed elements are computed.
BROOK_API SparseTensor operator*(const SparseTensor& x, const Operand& y);
BROOK_API SparseTensor operator/(const SparseTensor& x, const Operand& y);

}  // namespace brook
