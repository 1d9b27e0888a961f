#include "brook/linalg.h"

#include "brook/math.h"
#include "graph/apply.h"

namespace brook::linalg {

Tensor matrix_transpose(const Operand& a) {
  return op("Einsum", {a}, {{"equation", "...ij->...ji"}});
}

Tensor adjoint(const Operand& a) { return conj(matrix_transpose(a), a.location()); }

Tensor diag(const Operand& diagonal) { return op("MatrixDiag", {diagonal}); }

Tensor diag_part(const Operand& a) { return op("MatrixDiagPart", {a}); }

Tensor set_diag(const Operand& a, const Operand& diagonal) {
  return op("MatrixSetDiag", {a, diagonal});
}

Tensor band_part(const Operand& a, const Operand& below, const Operand& above) {
  return op("MatrixBandPart", {a, below, above});
}

Tensor trace(const Operand& a) { return reduce_sum({diag_part(a), a.location()}, -1); }

Tensor cross(const Operand& a, const Operand& b) { return op("Cross", {a, b}); }

Tensor det(const Operand& a) { return op("MatrixDeterminant", {a}); }

SignAndLog slogdet(const Operand& a) {
  const std::vector<Tensor> parts = apply_op("LogMatrixDeterminant", {a});
  return {parts[0], parts[1]};
}

Tensor inv(const Operand& a, SolveOptions options) {
  return op("MatrixInverse", {a}, {{"adjoint", options.adjoint}});
}

Tensor solve(const Operand& a, const Operand& b, SolveOptions options) {
  return op("MatrixSolve", {a, b}, {{"adjoint", options.adjoint}});
}

Tensor triangular_solve(const Operand& a, const Operand& b, TriangularSolveOptions options) {
  return op("MatrixTriangularSolve", {a, b},
            {{"lower", options.lower}, {"adjoint", options.adjoint}});
}

Tensor cholesky(const Operand& a) { return op("Cholesky", {a}); }

Tensor cholesky_solve(const Operand& factor, const Operand& b) {
  return triangular_solve(factor, triangular_solve(factor, b), {.adjoint = true});
}

Qr qr(const Operand& a, FactorOptions options) {
  const std::vector<Tensor> parts = apply_op("Qr", {a}, {{"full_matrices", options.full_matrices}});
  return {parts[0], parts[1]};
}

Eigh eigh(const Operand& a) {
  const std::vector<Tensor> parts = apply_op("SelfAdjointEigV2", {a});
  return {parts[0], parts[1]};
}

Tensor eigvalsh(const Operand& a) { return op("SelfAdjointEigV2", {a}, {{"compute_v", false}}); }

Svd svd(const Operand& a, FactorOptions options) {
  const std::vector<Tensor> parts =
      apply_op("Svd", {a}, {{"full_matrices", options.full_matrices}});
  return {real(parts[0], a.location()), parts[1], parts[2]};
}

Tensor singular_values(const Operand& a) {
  return real(op("Svd", {a}, {{"compute_uv", false}}), a.location());
}

}  // namespace brook::linalg
