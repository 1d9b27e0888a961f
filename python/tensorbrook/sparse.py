"""Tensors that are mostly zero."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes, math
from tensorbrook._composite import CompositeTensor
from tensorbrook._creation import shape as dense_shape_of
from tensorbrook._dispatch import dispatch_for_api
from tensorbrook._elementwise import op
from tensorbrook._missing import explain_missing_names, refuse
from tensorbrook._records import Record
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec
from tensorbrook.errors import InvalidArgumentError

_sparse: Callable[..., SparseTensor] = _core.composite
_dense: Callable[..., Tensor] = _core.composite


class SparseTensor(CompositeTensor):
    """Element `indices[i]` is `values[i]`, and the other elements of `dense_shape` are zero."""

    indices: Tensor
    values: Tensor
    dense_shape: Tensor
    shape: TensorShape

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        indices, dense_shape = (_core.convert(x, dtypes.int64) for x in (indices, dense_shape))
        try:
            made = _sparse("sparse.make", indices, _core.convert(values), dense_shape)
        except InvalidArgumentError as error:
            raise ValueError(error.message) from None
        self.shape = made.shape
        self.indices, self.values, self.dense_shape = map(_core.in_trace, _core.flatten(made))

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    def get_shape(self) -> TensorShape:
        return self.shape

    def with_values(self, new_values: Any) -> SparseTensor:
        """The same elements with other values."""
        return _make_value({**self.__dict__, "values": _core.convert(new_values)})

    def __neg__(self) -> SparseTensor:
        return self.with_values(-self.values)

    def __mul__(self, dense: Any) -> SparseTensor:
        return _sparse("sparse.multiply", self, _core.convert(dense, self.dtype))

    def __truediv__(self, dense: Any) -> SparseTensor:
        return _sparse("sparse.divide", self, _core.convert(dense, self.dtype))

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self.indices, self.values, self.dense_shape, self.shape)

    def __repr__(self) -> str:
        parts = f"indices={self.indices}, values={self.values}, dense_shape={self.dense_shape}"
        return f"SparseTensor({parts})"


class SparseTensorSpec(TypeSpec):
    """The type of a `SparseTensor`. It holds the dense shape, but not the number of elements."""

    value_type = SparseTensor

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)

    @classmethod
    def from_value(cls, value: SparseTensor) -> TypeSpec:
        return value._type_spec

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        indices, sizes = (
            TensorSpec([None, self.shape.rank], dtypes.int64),
            TensorSpec([self.shape.rank], dtypes.int64),
        )
        return _RECORD, (indices, TensorSpec([None], self.dtype), sizes, self.shape)

    def __repr__(self) -> str:
        return f"SparseTensorSpec({self.shape!r}, {self.dtype!r})"


def _make_value(fields: dict[str, Any]) -> SparseTensor:
    value = object.__new__(SparseTensor)
    value.__dict__.update(fields)
    return value


_RECORD = Record(
    "tf.SparseTensor",
    ("indices", "values", "dense_shape", "shape"),
    _make_value,
    lambda fields: SparseTensorSpec(fields["shape"], fields["values"].dtype),
    builtin=True,
)


def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements that are not zero."""
    return _sparse("sparse.from_dense", _core.convert(tensor))


def to_dense(
    sp_input: SparseTensor,
    default_value: Any = None,
    validate_indices: bool = True,
    name: str | None = None,
) -> Tensor:
    """Raises InvalidArgumentError for an index that is out of bounds, repeated or out of order."""
    dtype = sp_input.dtype
    fill = tf.zeros([], dtype) if default_value is None else _core.convert(default_value, dtype)
    parts = sp_input.indices, sp_input.dense_shape, sp_input.values
    return op("SparseToDense", *parts, fill, validate_indices=validate_indices)


def reorder(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """The same elements in row-major order."""
    return _sparse("sparse.reorder", sp_input)


def reshape(sp_input: SparseTensor, shape: Any, name: str | None = None) -> SparseTensor:
    """As `tf.reshape`."""
    return _sparse("sparse.reshape", sp_input, tf.cast(shape, dtypes.int64))


def transpose(sp_input: SparseTensor, perm: Any = None, name: str | None = None) -> SparseTensor:
    """As `tf.transpose`."""
    order = list(reversed(range(len(sp_input.shape)))) if perm is None else perm
    return _sparse("sparse.transpose", sp_input, _core.convert(order))


def reduce_sum(
    sp_input: SparseTensor,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """As `tf.reduce_sum`; the result is dense."""
    refuse("tf.sparse.reduce_sum", output_is_sparse=output_is_sparse)
    axes = None if axis is None else _core.convert(axis)
    return _dense("sparse.reduce_sum", sp_input, axes, bool(keepdims))


def softmax(sp_input: SparseTensor, name: str | None = None) -> SparseTensor:
    """Over the last axis. Only the listed values count."""
    parts = sp_input.indices, sp_input.values, sp_input.dense_shape
    return sp_input.with_values(op("SparseSoftmax", *parts))


def add(a: Any, b: Any) -> Any:
    """The sum, which is sparse if both are."""
    a, b = (a, b) if isinstance(a, SparseTensor) else (b, a)
    if isinstance(b, SparseTensor):
        return _sparse("sparse.add", a, b)
    return _dense("sparse.add_dense", a, _core.convert(b, a.dtype))


def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The product of a sparse matrix and a dense one, in either order."""
    if isinstance(b, SparseTensor):
        return tf.linalg.adjoint(sparse_dense_matmul(b, sp_a, not adjoint_b, not adjoint_a))
    b = _core.convert(b, sp_a.dtype)
    a = transpose(sp_a.with_values(math.conj(sp_a.values))) if adjoint_a else sp_a
    return _dense("sparse.matmul", a, tf.linalg.adjoint(b) if adjoint_b else b)


def map_values(
    op: Callable[..., Any], sp_input: SparseTensor, *args: Any, **kwargs: Any
) -> SparseTensor:
    """Applies `op` to the listed values."""
    return sp_input.with_values(op(sp_input.values, *args, **kwargs))


def _teach(function: Callable[..., Any]) -> None:
    @dispatch_for_api(function, {"x": SparseTensor})
    def on_values(x: SparseTensor, *args: Any, **kwargs: Any) -> SparseTensor:
        return map_values(function, x, *args, **kwargs)


# Those that leave a zero as it is.
for _name in ("abs", "cast", "erf", "negative", "sign", "sqrt", "square", "tanh"):
    _teach(getattr(math, _name))


@dispatch_for_api(dense_shape_of, {"input": SparseTensor})
def _shape(input: SparseTensor, out_type: Any = None) -> Tensor:
    return math.cast(input.dense_shape, out_type or dtypes.int32)


explain_missing_names(__name__)
