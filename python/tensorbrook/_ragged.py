"""Tensors whose rows differ in length."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._operators import Operators, compare
from tensorbrook._records import Record
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import SymbolicTensor, Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec


def _int64(x: Any) -> Tensor:
    return (
        tf.cast(x, dtypes.int64) if hasattr(x, "dtype") else tf.convert_to_tensor(x, dtypes.int64)
    )


def _shape_of(flat: TensorShape, splits: Sequence[Any]) -> TensorShape:
    if not splits:
        return flat
    count = splits[0].shape[0]
    return TensorShape([None if count is None else count - 1] + [None] * len(splits)) + flat[1:]


class RaggedTensor(CompositeTensor, Operators):
    """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`. The values may be ragged in their turn.

    Make one with `tf.ragged.constant` or a `from_` method. Row splits are always int64.
    """

    def __init__(self, flat_values: Tensor, nested_row_splits: Sequence[Tensor]) -> None:
        self.flat_values, self.nested_row_splits = flat_values, tuple(nested_row_splits)

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        inner = as_row(values)
        if not validate:
            return cls(inner.flat_values, (_int64(row_splits), *inner.nested_row_splits))
        result: RaggedTensor = _core.composite("ragged.from_row_splits", inner, _int64(row_splits))
        return result

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        return cls.from_row_splits(
            values, tf.pad(tf.cumsum(_int64(row_lengths)), [[1, 0]]), validate=validate
        )

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        return cls.from_row_splits(
            values, tf.concat([_int64(row_starts), [as_row(values).nrows()]], 0), validate=validate
        )

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        return cls.from_row_splits(values, tf.pad(_int64(row_limits), [[1, 0]]), validate=validate)

    @classmethod
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> RaggedTensor:
        """`value_rowids` gives the row of each value, in ascending order."""
        ids = _int64(value_rowids)
        nrows = tf.maximum(tf.reduce_max(ids), -1) + 1 if nrows is None else _int64(nrows)
        rows = _core.composite("ragged.from_value_rowids", ids, ids, nrows)
        return cls.from_row_splits(values, rows.row_splits, validate=validate)

    @classmethod
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Sequence[Any],
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        for splits in reversed(nested_row_splits):
            flat_values = cls.from_row_splits(flat_values, splits, validate=validate)
        return flat_values

    @classmethod
    def from_tensor(cls, tensor: Any, lengths: Any = None, padding: Any = None) -> RaggedTensor:
        """The first `lengths[i]` items of each row, or all but its trailing `padding`."""
        tensor = _core.convert(tensor)
        sizes = tf.shape(tensor, dtypes.int64)
        if padding is not None:
            is_item = tf.reduce_any(tensor != padding, list(range(2, len(tensor.shape))))
            ends = tf.where(is_item, tf.range(sizes[1]) + 1, 0)
            lengths = tf.maximum(tf.reduce_max(ends, 1), 0)
        lengths = tf.fill(sizes[:1], sizes[1]) if lengths is None else _int64(lengths)
        result: RaggedTensor = _core.composite("ragged.from_tensor", tensor, lengths)
        return result

    @property
    def dtype(self) -> dtypes.DType:
        return self.flat_values.dtype

    @property
    def shape(self) -> TensorShape:
        """None for each ragged axis."""
        return _shape_of(self.flat_values.shape, self.nested_row_splits)

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def values(self) -> Any:
        """The rows, joined."""
        return _make_value(
            {"flat_values": self.flat_values, "nested_row_splits": self.nested_row_splits[1:]}
        )

    @property
    def row_splits(self) -> Tensor:
        return self.nested_row_splits[0]

    def nrows(self, out_type: Any = dtypes.int64) -> Tensor:
        if not self.nested_row_splits:
            return tf.shape(self.flat_values, out_type)[0]
        return tf.size(self.row_splits, out_type) - 1

    def row_starts(self) -> Tensor:
        return self.row_splits[:-1]

    def row_limits(self) -> Tensor:
        return self.row_splits[1:]

    def row_lengths(self, axis: int = 1) -> Any:
        axis %= len(self.shape)
        if axis > 1:
            return self.with_values(self.values.row_lengths(axis - 1))
        return self.row_limits() - self.row_starts() if axis else self.nrows()

    def value_rowids(self) -> Tensor:
        ids: Tensor = _core.composite("ragged.value_rowids", self)
        return ids

    def bounding_shape(self, axis: Any = None, *, out_type: Any = dtypes.int64) -> Tensor:
        """The shape of `to_tensor()`."""
        longest = [tf.maximum(tf.reduce_max(s[1:] - s[:-1]), 0) for s in self.nested_row_splits]
        sizes = tf.concat(
            [[self.nrows(), *longest], tf.shape(self.flat_values, dtypes.int64)[1:]], 0
        )
        return tf.cast(sizes if axis is None else tf.gather(sizes, axis), out_type)

    def with_values(self, new_values: Any) -> RaggedTensor:
        return self.from_row_splits(new_values, self.row_splits, validate=False)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        inner = as_row(new_values)
        return RaggedTensor(inner.flat_values, self.nested_row_splits + inner.nested_row_splits)

    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """Pads each row to the length of the longest, or cuts and pads to `shape`."""
        fill = (
            tf.zeros([], self.dtype)
            if default_value is None
            else _core.convert(default_value, self.dtype)
        )
        dense: Tensor = _core.composite("ragged.to_tensor", self, fill)
        if shape is None:
            return dense
        dense = dense[tuple(slice(size) for size in shape)]
        extra = [[0, 0 if n is None else n - tf.shape(dense)[i]] for i, n in enumerate(shape)]
        return tf.pad(dense, extra, constant_values=fill)

    def to_sparse(self, name: str | None = None) -> Any:
        return _core.composite("ragged.to_sparse", self)

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        if isinstance(self.flat_values, SymbolicTensor):
            raise ValueError("to_list() is only available when ops run eagerly")
        rows: list[Any] = self.flat_values.numpy().tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[a:b] for a, b in itertools.pairwise(splits.numpy().tolist())]
        return rows

    def numpy(self) -> Any:
        """The rows as an array; of arrays, unless all have one length."""
        values, bounds = self.values.numpy(), self.row_splits.numpy()
        rows = [values[a:b] for a, b in itertools.pairwise(bounds)]
        if len({len(row) for row in rows}) <= 1:
            return np.array(rows, values.dtype)
        return np.fromiter(rows, object, len(rows))

    def __getitem__(self, key: Any) -> Any:
        return tf._ragged_ops.getitem(self, key if isinstance(key, tuple) else (key,))

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self.row_splits) - 1))

    def __eq__(self, other: object) -> Any:
        return compare(self, other, True)

    def __ne__(self, other: object) -> Any:
        return compare(self, other, False)

    def __bool__(self) -> bool:
        raise TypeError("a RaggedTensor cannot be used as a bool")

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self.flat_values, self.nested_row_splits)

    def __repr__(self) -> str:
        if any(isinstance(x, SymbolicTensor) for x in (self.flat_values, *self.nested_row_splits)):
            return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
        return f"<tf.RaggedTensor {self.to_list()}>"


def as_row(value: Any, ragged_rank: int = 0) -> RaggedTensor:
    """`value` as the engine holds a row of a ragged tensor: with no splits, if it is dense."""
    if isinstance(value, RaggedTensor):
        return value
    return (
        RaggedTensor.from_tensor(value)
        if ragged_rank
        else RaggedTensor(tf.convert_to_tensor(value), ())
    )


class RaggedTensorSpec(TypeSpec):
    """The type of a `RaggedTensor`. It holds the number of rows, but not their lengths."""

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> None:
        shape = TensorShape(shape)
        if row_splits_dtype != dtypes.int64:
            raise NotImplementedError("Tensorbrook's row splits are always int64")
        if ragged_rank is None:
            if shape.rank is None:
                raise ValueError("Must specify ragged_rank or a shape with a known rank")
            ragged_rank = shape.rank - 1
        shape.with_rank_at_least(ragged_rank + 1)
        counts = [None if i or shape[0] is None else shape[0] + 1 for i in range(ragged_rank)]
        self._flat = TensorSpec([None] + shape[ragged_rank + 1 :], dtype)
        self._splits = tuple(TensorSpec([count], dtypes.int64) for count in counts)

    @classmethod
    def from_value(cls, value: RaggedTensor) -> TypeSpec:
        return value._type_spec

    row_splits_dtype = dtypes.int64

    @property
    def value_type(self) -> type:
        return RaggedTensor if self._splits else Tensor

    @property
    def dtype(self) -> dtypes.DType:
        return self._flat.dtype

    @property
    def shape(self) -> TensorShape:
        return _shape_of(self._flat.shape, self._splits)

    @property
    def ragged_rank(self) -> int:
        return len(self._splits)

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self._flat, self._splits)

    def __repr__(self) -> str:
        return f"RaggedTensorSpec({self.shape!r}, {self.dtype!r}, {self.ragged_rank}, tf.int64)"


def _make_value(fields: dict[str, Any]) -> Any:
    flat, splits = fields["flat_values"], fields["nested_row_splits"]
    return RaggedTensor(flat, splits) if splits else flat


def _make_spec(fields: dict[str, Any]) -> RaggedTensorSpec:
    spec = object.__new__(RaggedTensorSpec)
    spec._flat, spec._splits = fields["flat_values"], tuple(fields["nested_row_splits"])
    return spec


_RECORD = Record(
    "tf.RaggedTensor", ("flat_values", "nested_row_splits"), _make_value, _make_spec, builtin=True
)
