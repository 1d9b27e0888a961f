// Sparse tensors, and the ops that take them.

#include "brook/sparse.h"

#include "api/checks.h"
#include "core/dtypes.h"
#include "core/errors.h"
#include "frontend/types/rows.h"
#include "graph/apply.h"
#include "graph/shape_inference.h"
#include "graph/tensor_impl.h"

namespace brook {
namespace {

// The three parts of `x`, then `rest`.
Operands parts_and(const SparseTensor& x, const Operands& rest) {
  Operands all = {x.indices(), x.values(), x.dense_shape()};
  for (const Operand& operand : rest) all.push_back(operand);
  return all;
}

// The ops that broadcast a dense operand do not take a scalar.
Tensor at_least_a_vector(const Operand& y, DType dtype) {
  const Tensor dense = y.tensor(dtype);
  return dense.rank() == 0 ? expand_dims(dense, 0) : dense;
}

}  // namespace

SparseTensor::SparseTensor(const Operand& indices, const Operand& values,
                           const Operand& dense_shape)
    : indices_(types::as_int64(indices, 2, "the indices of a sparse tensor")),
      values_(values.tensor()),
      dense_shape_(types::as_int64(dense_shape, 1, "the dense shape of a sparse tensor")) {
  if (!values_.static_shape().is_compatible_with({kUnknown}) ||
      !indices_.static_shape().is_compatible_with({values_.dim(0), dense_shape_.dim(0)})) {
    throw invalid_argument(
        "a sparse tensor needs indices [n,rank], values [n] and a dense shape [rank], but got {}, "
        "{} and {}",
        indices_.static_shape(), values_.static_shape(), dense_shape_.static_shape());
  }
  if (dense_shape_.is_symbolic()) return;
  for (const int64_t size : dense_shape_.values<int64_t>()) {
    if (size < 0)
      throw invalid_argument("the dense shape of a sparse tensor has the size {}", size);
  }
}

SparseTensor SparseTensor::from_dense(const Operand& x) {
  const Tensor dense = x.tensor();
  const Tensor indices = where(not_equal(dense, types::blank(dense.dtype())));
  return {indices, gather_nd(dense, indices), shape_of(dense, DType::kInt64)};
}

PartialShape SparseTensor::static_shape() const {
  if (!dense_shape_.is_symbolic()) return value_of(dense_shape_).to_dims();
  return shape_.merged_with(constant_as_shape(output_of(dense_shape_)));
}

SparseTensor SparseTensor::with_values(const Operand& values) const {
  SparseTensor result(indices_, values, dense_shape_);
  result.shape_ = shape_;
  return result;
}

SparseTensor SparseTensor::reordered() const {
  const Tensors parts = apply_op("SparseReorder", parts_and(*this, {}));
  SparseTensor result(parts[0], parts[1], dense_shape_);
  result.shape_ = shape_;
  return result;
}

Tensor to_dense(const SparseTensor& x) { return to_dense(x, types::blank(x.dtype())); }

Tensor to_dense(const SparseTensor& x, const Operand& default_value) {
  const SparseTensor sorted = x.reordered();
  const PartialShape shape = x.static_shape();
  const Tensor sizes =
      shape.is_fully_known() ? Operand(shape.dims()).tensor(DType::kInt64) : x.dense_shape();
  return op("SparseToDense", {sorted.indices(), sizes, sorted.values(), default_value});
}

SparseTensor cast(const SparseTensor& x, DType dtype) {
  return x.with_values(cast(x.values(), dtype));
}

SparseTensor reshape(const SparseTensor& x, const Operand& shape) {
  const Tensors parts = apply_op(
      "SparseReshape", {x.indices(), x.dense_shape(), types::as_int64(shape, 1, "a shape")});
  return {parts[0], x.values(), parts[1]};
}

SparseTensor transpose(const SparseTensor& x, const Operand& permutation) {
  Tensor axes = types::as_int64(permutation, 1, "a permutation");
  op("InvertPermutation", {axes});  // Which checks it.
  axes = checked(axes, equal(size_of(axes), size_of(x.dense_shape())),
                 "the permutation must list each axis");
  return SparseTensor(gather(x.indices(), axes, {.axis = 1}), x.values(),
                      gather(x.dense_shape(), axes))
      .reordered();
}

Tensor reduce_sum(const SparseTensor& x, const Axes& axes, ReduceOptions options) {
  // `Axes` needs only the rank of a tensor, so an empty one stands in.
  const Tensor listed = axes.of(zeros(zeros_like(x.dense_shape()))).tensor();
  return op("SparseReduceSum", parts_and(x, {cast(reshape(listed, {-1}), DType::kInt32)}),
            {{"keep_dims", options.keepdims}});
}

Tensor matmul(const SparseTensor& a, const Operand& b) {
  return op("SparseTensorDenseMatMul", parts_and(a, {b}));
}

SparseTensor operator-(const SparseTensor& x) { return x.with_values(-x.values()); }

SparseTensor operator+(const SparseTensor& x, const SparseTensor& y) {
  const DType real =
      is_complex(x.dtype()) ? brook::real(types::blank(x.dtype())).dtype() : x.dtype();
  const Tensors parts = apply_op(
      "SparseAdd", parts_and(x.reordered(), parts_and(y.reordered(), {types::blank(real)})));
  return {parts[0], parts[1], parts[2]};
}

Tensor operator+(const SparseTensor& x, const Operand& y) {
  return op("SparseTensorDenseAdd", parts_and(x, {y}));
}

SparseTensor operator*(const SparseTensor& x, const Operand& y) {
  return x.with_values(op("SparseDenseCwiseMul", parts_and(x, {at_least_a_vector(y, x.dtype())})));
}

SparseTensor operator/(const SparseTensor& x, const Operand& y) {
  return x.with_values(op("SparseDenseCwiseDiv", parts_and(x, {at_least_a_vector(y, x.dtype())})));
}

}  // namespace brook
