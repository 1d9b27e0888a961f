#pragma once

// Linear algebra, with the names and meanings of `tf.linalg`. A matrix is the last two axes of a
// tensor, and the axes before them are a batch. Factorizations and solvers take floating-point and
// complex dtypes, and work in double precision.

#include "brook/tensor.h"

namespace brook::linalg {

BROOK_API Tensor matrix_transpose(const Operand& a);
/// The conjugate of the transpose.
BROOK_API Tensor adjoint(const Operand& a);
/// Matrices with the given diagonals, and zeros elsewhere.
BROOK_API Tensor diag(const Operand& diagonal);
BROOK_API Tensor diag_part(const Operand& a);
BROOK_API Tensor set_diag(const Operand& a, const Operand& diagonal);
/// Keeps the main diagonal, `below` diagonals under it and `above` over it; -1 keeps all.
BROOK_API Tensor band_part(const Operand& a, const Operand& below, const Operand& above);
BROOK_API Tensor trace(const Operand& a);
/// Of the vectors in the last axis, which has size 3.
BROOK_API Tensor cross(const Operand& a, const Operand& b);

BROOK_API Tensor det(const Operand& a);

struct SignAndLog {
  Tensor sign;
  Tensor log_abs_det;
};
/// The determinant as `sign * exp(log_abs_det)`, which does not overflow.
BROOK_API SignAndLog slogdet(const Operand& a);

struct SolveOptions {
  bool adjoint = false;  ///< Uses the adjoint of `a` in its place.
};

/// These two throw `kInvalidArgument` if elimination meets a pivot of zero.
BROOK_API Tensor inv(const Operand& a, SolveOptions = {});
/// The `x` of `matmul(a, x) = b`. The batch axes must be equal.
BROOK_API Tensor solve(const Operand& a, const Operand& b, SolveOptions = {});

struct TriangularSolveOptions {
  bool lower = true;  ///< Which triangle of `a` is read.
  bool adjoint = false;
};

/// The batch axes broadcast.
BROOK_API Tensor triangular_solve(const Operand& a, const Operand& b, TriangularSolveOptions = {});

/// The lower triangular `l` of `a = l adjoint(l)`, from the lower triangle of `a`. It is NaN if `a`
/// is not positive definite.
BROOK_API Tensor cholesky(const Operand& a);
/// The `x` of `matmul(a, x) = b`, given `cholesky(a)`.
BROOK_API Tensor cholesky_solve(const Operand& factor, const Operand& b);

struct FactorOptions {
  /// Makes the unitary factors square. Otherwise each has as many columns as the matrix's shorter
  /// side.
  bool full_matrices = false;
};

struct Qr {
  Tensor q;
  Tensor r;
};
/// With `full_matrices`, there is no gradient for a matrix with more rows than columns.
BROOK_API Qr qr(const Operand& a, FactorOptions = {});

struct Eigh {
  Tensor values;   ///< Rising, in the dtype of the matrix.
  Tensor vectors;  ///< One in each column.
};
/// Of a self-adjoint matrix, of which only the lower triangle is read.
BROOK_API Eigh eigh(const Operand& a);
BROOK_API Tensor eigvalsh(const Operand& a);

struct Svd {
  Tensor s;  ///< Falling, and real also for a complex matrix.
  Tensor u;
  Tensor v;
};
/// `a = u diag(s) adjoint(v)`.
BROOK_API Svd svd(const Operand& a, FactorOptions = {});
BROOK_API Tensor singular_values(const Operand& a);

}  // namespace brook::linalg
