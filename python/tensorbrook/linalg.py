"""Linear algebra. A matrix is the last two axes of a tensor; the axes before them are a batch."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._clipping import global_norm as global_norm
from tensorbrook._convert import matching
from tensorbrook._creation import eye as eye
from tensorbrook._elementwise import binary, compound, op, unary
from tensorbrook._missing import explain_missing_names
from tensorbrook._products import einsum as einsum
from tensorbrook._products import matmul as matmul
from tensorbrook._products import tensordot as tensordot
from tensorbrook._tensor import Tensor
from tensorbrook.math import l2_normalize as l2_normalize

det = unary("MatrixDeterminant", "The determinant.", "input", False)
cholesky = unary("Cholesky", "The lower triangular `l` of `l @ adjoint(l)`.", "input", False)
cross = binary("Cross", "The cross product of the vectors in the last axis.", ("a", "b"), False)


@api("matrix_transpose")
def matrix_transpose(
    a: Any, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Swaps the last two axes."""
    return compound("linalg::adjoint" if conjugate else "linalg::matrix_transpose", a)


@api("adjoint")
def adjoint(matrix: Any, name: str | None = None) -> Tensor:
    """The conjugate of the transpose."""
    return compound("linalg::adjoint", matrix)


@api("MatVec")
def matvec(
    a: Any, b: Any, transpose_a: bool = False, adjoint_a: bool = False, *, name: str | None = None
) -> Tensor:
    """The product of matrices and vectors."""
    a, b = matching(a, b)
    return matmul(a, b[..., None], transpose_a, adjoint_a=adjoint_a)[..., 0]


@api("Trace")
def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of the diagonal."""
    return compound("linalg::trace", x)


@api("diag")
def diag(
    diagonal: Any,
    name: str | None = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Matrices with `diagonal` as diagonal `k`."""
    diagonal = _core.convert(diagonal)
    padding = tf.cast(padding_value, diagonal.dtype)
    return op("MatrixDiagV3", diagonal, k, num_rows, num_cols, padding, align=align)


@api("diag_part")
def diag_part(
    input: Any,
    name: str | None = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal `k`."""
    input = _core.convert(input)
    return op("MatrixDiagPartV3", input, k, tf.cast(padding_value, input.dtype), align=align)


@api("set_diag")
def set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """A copy with another diagonal `k`."""
    return op("MatrixSetDiagV3", input, diagonal, k, align=align)


@api("MatrixBandPart")
def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Keeps the main diagonal and that many under and over it; -1 keeps all."""
    return op("MatrixBandPart", input, num_lower, num_upper)


@api("MatrixInverse")
def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse."""
    return op("MatrixInverse", input, adjoint=adjoint)


@api("MatrixSolve")
def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The `x` of `matrix @ x = rhs`."""
    return op("MatrixSolve", matrix, rhs, adjoint=adjoint)


@api("triangular_solve")
def triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    """As `solve`, from one triangle of `matrix`."""
    return op("MatrixTriangularSolve", matrix, rhs, lower=lower, adjoint=adjoint)


@api("cholesky_solve")
def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    """The `x` of `a @ x = rhs`, given `cholesky(a)`."""
    return compound("linalg::cholesky_solve", *matching(chol, rhs))


def slogdet(input: Any, name: str | None = None) -> Any:
    """(sign, log_abs_determinant), which do not overflow."""
    return tf.raw_ops.LogMatrixDeterminant(input=input, name=name)


@api("logdet")
def logdet(matrix: Any, name: str | None = None) -> Tensor:
    """The logarithm of the determinant of a positive definite matrix."""
    return 2 * tf.reduce_sum(tf.math.log(tf.math.real(diag_part(cholesky(matrix)))), -1)


@api("Qr")
def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Any:
    """(q, r), with orthonormal columns in `q` and an upper triangular `r`."""
    return tf.raw_ops.Qr(input=input, full_matrices=full_matrices)


@api("SelfAdjointEigV2")
def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues, and the eigenvectors in columns, of a self-adjoint matrix."""
    values, vectors = tf.raw_ops.SelfAdjointEigV2(input=tensor)
    return values, vectors


@api("SelfAdjointEigV2")
def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """The rising eigenvalues of a self-adjoint matrix."""
    values: Tensor = tf.raw_ops.SelfAdjointEigV2(input=tensor, compute_v=False)[0]
    return values


@api("Svd")
def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    """(s, u, v) with `tensor = u @ diag(s) @ adjoint(v)`; without `compute_uv`, just `s`."""
    s, u, v = _core.op("Svd", tensor, compute_uv=compute_uv, full_matrices=full_matrices)
    return (tf.math.real(s), u, v) if compute_uv else tf.math.real(s)


@api("pinv")
def pinv(a: Any, rcond: Any = None, *, name: str | None = None) -> Tensor:
    """The pseudo-inverse. Singular values below `rcond` times the largest count as zero."""
    s, u, v = svd(a)
    if rcond is None:
        epsilon = 2.0**-52 if s.dtype is tf.float64 else 2.0**-23
        rcond = 10 * epsilon * tf.cast(tf.reduce_max(tf.shape(a)[-2:]), s.dtype)
    kept = tf.where(s > rcond * tf.reduce_max(s, -1, True), s, float("inf"))
    return matmul(v / tf.cast(kept[..., None, :], v.dtype), u, adjoint_b=True)


@api("norm")
def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The `ord`-norm of all elements, of the vectors along `axis`, or of matrices over two axes."""
    x, infinity = _core.convert(tensor), float("inf")
    is_matrix = isinstance(axis, (list, tuple)) and len(axis) == 2
    is_valid = ord in ("fro", 1, 2, infinity) if is_matrix else not isinstance(ord, str) and ord > 0
    if ord != "euclidean" and not is_valid:
        raise ValueError(
            f"{ord!r} is not the order of a {'matrix' if is_matrix else 'vector'} norm"
        )
    size = tf.abs(x)
    if is_matrix and ord == 2:
        rows, columns = (i % len(x.shape) for i in axis)
        order = [i for i in range(len(x.shape)) if i not in (rows, columns)] + [rows, columns]
        largest = svd(tf.transpose(x, order), compute_uv=False)[..., :1, None]
        result = tf.transpose(largest, [order.index(i) for i in sorted(order)])
    elif ord in ("euclidean", "fro", 2):
        result = tf.sqrt(tf.reduce_sum(size * size, axis, True))
    elif is_matrix:
        summed, compared = axis if ord == 1 else reversed(axis)
        result = tf.reduce_max(tf.reduce_sum(size, summed, True), compared, True)
    elif ord == infinity:
        result = tf.reduce_max(size, axis, True)
    else:
        result = tf.reduce_sum(size**ord, axis, True) ** (1 / ord)
    return tf.cast(result if keepdims else tf.squeeze(result, axis), x.dtype)


@api("normalize")
def normalize(
    tensor: Any, ord: Any = "euclidean", axis: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`tensor` divided by its `norm`, and that norm."""
    length = norm(tensor, ord, axis, keepdims=True)
    return tf.divide(tensor, length), length


explain_missing_names(__name__)
