#pragma once

// What the solvers and factorizations share. Shape checks serve both shape rules and kernels, and
// throw kInvalidArgument.

#include "brook/linalg.h"
#include "ops/op.h"

namespace brook::ops {

inline constexpr std::string_view kMatrixTypes = "T: {double, float, half, complex64, complex128}";

// The shape of a batch of matrices, in parts.
struct MatrixShape {
  PartialShape batch;
  int64_t rows;
  int64_t columns;

  int64_t shorter_side() const {
    return rows == kUnknown || columns == kUnknown ? kUnknown : std::min(rows, columns);
  }
  PartialShape vectors(int64_t size) const { return batch + PartialShape{size}; }
  PartialShape matrices(int64_t height, int64_t width) const {
    return batch + PartialShape{height, width};
  }
};

MatrixShape matrix_shape(const PartialShape& shape, std::string_view name = "the input");
MatrixShape square_shape(const PartialShape& shape, std::string_view name = "the input");
// The shape rule of an op that maps square matrices to square matrices.
void same_square_shape(ShapeContext& c);

// For gradients.

// a * adjoint(b), and adjoint(a) * b.
Tensor times_adjoint(const Tensor& a, const Tensor& b);
Tensor adjoint_times(const Tensor& a, const Tensor& b);
// The real part, in the dtype of `x`.
Tensor without_imaginary(const Tensor& x);
Tensor halve_diagonal(const Tensor& a);
// The self-adjoint matrix that has the lower triangle of `a`.
Tensor mirror_lower(const Tensor& a);

}  // namespace brook::ops
