"""Matrix products and einsum."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._convert import matching
from tensorbrook._elementwise import compound
from tensorbrook._tensor import Tensor
from tensorbrook.errors import EinsumError, InvalidArgumentError


@api("MatMul")
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of the matrices in the last two axes. The other axes broadcast."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("an operand can be transposed or adjoint, but not both")
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        a, b = matching(a, b)
    if output_type is not None:
        a, b = tf.cast(a, output_type), tf.cast(b, output_type)
    if a.dtype is not b.dtype and _core.is_tracing():
        raise TypeError(f"`a` and `b` must have the same dtype, got {a.dtype!r} != {b.dtype!r}")
    return compound("matmul", a, b, *map(bool, (transpose_a, transpose_b, adjoint_a, adjoint_b)))


@api("einsum", names_last_op=False)
def _einsum_by_ops(equation: str, *inputs: Any, name: str | None = None) -> Tensor:
    """`einsum` where a tape or a graph must see it, or an operand needs converting."""
    tensors = matching(*inputs)
    if len({x.dtype for x in tensors}) > 1 and _core.is_tracing():
        raise TypeError(f"the operands must have one dtype, but have {[x.dtype for x in tensors]}")
    return _core.einsum(equation, tensors)


_einsum_in_place = _core.einsum_in_place


def einsum(equation: str, *inputs: Any, optimize: Any = None, name: str | None = None) -> Tensor:
    """A sum of products of any number of operands, in Einstein's notation: "bij,bjk->bik".

    A repeated label reads a diagonal, or in the output writes one; `...` stands for axes that
    broadcast. The order of the products is always searched for, whatever `optimize` says. NumPy's
    arrays are read in place, with any strides.
    """
    if not isinstance(equation, str):
        raise TypeError(f"the equation of einsum must be a str, but is {equation!r}")
    try:
        result = _einsum_in_place(equation, inputs)
        return _einsum_by_ops(equation, *inputs, name=name) if result is None else result
    except InvalidArgumentError as error:
        raise EinsumError(None, None, error.message) from None


@api("Tensordot")
def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums over the last `axes` axes of `a` and the first of `b`, or over two lists of axes."""
    a, b = matching(a, b)
    if a.ndim is None or b.ndim is None:
        raise ValueError("tensordot needs operands of known rank")
    axes = tf.get_static_value(axes)
    if not hasattr(axes, "__len__"):
        axes = range(a.ndim - axes, a.ndim), range(axes)
    of_a, of_b = (list(x) if hasattr(x, "__len__") else [x] for x in axes)
    if len(of_a) != len(of_b) or len(of_a) > min(a.ndim, b.ndim):
        raise ValueError(f"cannot contract the axes {of_a} of {a.shape} with {of_b} of {b.shape}")
    labels = [chr(0x100 + i) if i >= 26 else chr(ord("a") + i) for i in range(a.ndim + b.ndim)]
    left, right = labels[: a.ndim], labels[a.ndim :]
    for i, j in zip(of_a, of_b, strict=True):
        right[j] = left[i]
    output = [label for label in left + right if (label in left) != (label in right)]
    return einsum(f"{''.join(left)},{''.join(right)}->{''.join(output)}", a, b)
