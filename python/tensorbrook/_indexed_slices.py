"""Tensors that are zero outside some rows."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import convert_to_tensor, get_static_value
from tensorbrook._records import Record
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec


class IndexedSlices(CompositeTensor):
    """Row `indices[i]` is `values[i]`, and rows that are listed twice add up.

    The gradient of a gather has this form. Ops take it as the dense tensor.
    """

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values = convert_to_tensor(values)
        self.indices = convert_to_tensor(indices)
        self.dense_shape = None if dense_shape is None else convert_to_tensor(dense_shape)

    @property
    def dtype(self) -> dtypes.DType:
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(get_static_value(self.dense_shape))

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("Cannot convert an IndexedSlices without a dense_shape to a Tensor")
        dense: Tensor = _core.composite("slices.to_dense", self)
        return dense

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self.values, self.indices, self.dense_shape)

    def __repr__(self) -> str:
        return (
            f"IndexedSlices(indices={self.indices}, values={self.values}, "
            f"dense_shape={self.dense_shape})"
        )


class IndexedSlicesSpec(TypeSpec):
    """The type of an `IndexedSlices`."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        shape, rows = TensorShape(shape), TensorShape(indices_shape).with_rank(1)
        self._fields: tuple[Any, ...] = (
            TensorSpec(rows + shape[1:], dtype),
            TensorSpec(rows, indices_dtype),
            None if dense_shape_dtype is None else TensorSpec([shape.rank], dense_shape_dtype),
        )

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, self._fields

    def __repr__(self) -> str:
        return f"IndexedSlicesSpec{self._fields}"


def _make_value(fields: dict[str, Any]) -> IndexedSlices:
    value = object.__new__(IndexedSlices)
    value.__dict__.update(fields)
    return value


def _make_spec(fields: dict[str, Any]) -> IndexedSlicesSpec:
    spec = object.__new__(IndexedSlicesSpec)
    spec._fields = tuple(fields[name] for name in _RECORD.fields)
    return spec


_RECORD = Record(
    "tf.IndexedSlices", ("values", "indices", "dense_shape"), _make_value, _make_spec, builtin=True
)
