#include "ops/linalg/matrices.h"

namespace brook::ops {

MatrixShape matrix_shape(const PartialShape& shape, std::string_view name) {
  if (shape.has_rank() && shape.rank() < 2) {
    throw invalid_argument("{} must be a matrix or a batch of them, but has shape {}", name, shape);
  }
  return {shape.slice(0, -2), shape.dim(-2), shape.dim(-1)};
}

MatrixShape square_shape(const PartialShape& shape, std::string_view name) {
  const auto [batch, rows, columns] = matrix_shape(shape, name);
  if (rows != columns && rows != kUnknown && columns != kUnknown) {
    throw invalid_argument("{} must be square in its last two axes, but has shape {}", name, shape);
  }
  const int64_t side = merge_dims(rows, columns);
  return {batch, side, side};
}

void same_square_shape(ShapeContext& c) {
  const MatrixShape a = square_shape(c.input(0));
  c.set_output(0, a.matrices(a.rows, a.rows));
}

Tensor times_adjoint(const Tensor& a, const Tensor& b) { return matmul(a, b, {.adjoint_b = true}); }

Tensor adjoint_times(const Tensor& a, const Tensor& b) { return matmul(a, b, {.adjoint_a = true}); }

Tensor without_imaginary(const Tensor& x) {
  return is_complex(x.dtype()) ? (x + conj(x)) * 0.5 : x;
}

Tensor halve_diagonal(const Tensor& a) { return linalg::set_diag(a, linalg::diag_part(a) * 0.5); }

Tensor mirror_lower(const Tensor& a) {
  const Tensor lower = linalg::band_part(a, -1, 0);
  return halve_diagonal(lower + linalg::adjoint(lower));
}

}  // namespace brook::ops
