"""Lists of tensors that loops can carry."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import R
from tensorbrook._composite import CompositeTensor
from tensorbrook._records import Record
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec
from tensorbrook.errors import InvalidArgumentError, OutOfRangeError


class TensorArray(CompositeTensor):
    """A list of tensors of one dtype, for collecting results in a loop. It is differentiable.

    A write returns the array to go on with. With `infer_shape`, all elements must have the shape of
    the first. Eagerly, an element can be read only once unless `clear_after_read` is False.
    """

    _fields: dict[str, Any]  # Those of the engine's TensorArray.
    _infer_shape = True

    def __new__(cls, *args: Any, **kwargs: Any) -> TensorArray:
        kind: type[TensorArray] = cls
        if cls is TensorArray and (args or kwargs):  # A copy passes no arguments.
            if kwargs.get("handle") is not None:
                kind = tf._legacy_tensor_array.LegacyTensorArray
            elif kwargs.get("flow") is not None:
                kind = TensorArray
            elif not _core.is_tracing():
                kind = _EagerTensorArray
            elif not tf._legacy_tensor_array.is_control_flow_v2 and not _core.is_tracing_function():
                kind = tf._legacy_tensor_array.LegacyTensorArray
        return object.__new__(kind)

    def __init__(
        self,
        dtype: Any,
        size: Any = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: Tensor | None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: Any = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if (size is None) == (flow is None):
            raise ValueError("a TensorArray needs either a size, which may be 0, or a flow")
        self._infer_shape = infer_shape
        self._fields = {
            "dtype": dtypes.as_dtype(dtype),
            "dynamic_size": bool(dynamic_size),
            "element_shape": TensorShape(element_shape),
        }
        if flow is not None:
            self._resume(handle, flow)
            return
        with _core.name_scope(name or "TensorArray"):
            self._start(size, clear_after_read is not False)

    def _resume(self, handle: Tensor | None, flow: Tensor) -> None:
        if flow.dtype is not dtypes.variant:
            raise ValueError(f"a flow of {flow.dtype.name} needs the keyword argument `handle`")
        self._fields |= {"flow": flow, "shape": TensorShape([None])}

    def _start(self, size: Any, clear_after_read: bool) -> None:
        self._fields = self._reserved(size)._fields

    def _reserved(self, size: Any) -> TensorArray:
        size = tf.cast(size, dtypes.int32) if tf.is_tensor(size) else _core.convert(int(size))
        made: TensorArray = _core.composite(
            "array.make", self.dtype, size, self.dynamic_size, self.element_shape
        )
        return made

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, tuple(self._fields[name] for name in _RECORD.fields)

    @property
    def dtype(self) -> dtypes.DType:
        dtype: dtypes.DType = self._fields["dtype"]
        return dtype

    @property
    def dynamic_size(self) -> bool:
        return bool(self._fields["dynamic_size"])

    @property
    def element_shape(self) -> TensorShape:
        return TensorShape(self._fields["element_shape"])

    @property
    def handle(self) -> Tensor | None:
        """None, but for an array that was made in a graph after `disable_control_flow_v2()`."""
        return None

    @property
    def flow(self) -> Tensor:
        """The contents as one tensor."""
        flow: Tensor = self._parts()[1][0]
        return flow

    def _get(self, method: str, *indices: Any) -> Tensor:
        result: Tensor = _core.composite(f"array.{method}", self, *map(as_index, indices))
        return result

    def _element(self, value: Any) -> Tensor:
        element = _core.convert(value, self.dtype)
        if element.dtype is not self.dtype:
            message = f"the TensorArray's dtype is {self.dtype.name}, not {element.dtype.name}"
            raise (
                ValueError(message)
                if _core.is_tracing()
                else InvalidArgumentError(None, None, message)
            )
        return element

    def _put(self, method: str, element_rank: int | None, *arguments: Tensor) -> TensorArray:
        target = _make_value(dict(zip(_RECORD.fields, self._parts()[1], strict=True)))
        if not self._infer_shape and self.element_shape.rank is None and element_rank is not None:
            target._fields["element_shape"] = TensorShape([None] * element_rank)
        result: TensorArray = _core.composite(f"array.{method}", target, *arguments)
        result._infer_shape = self._infer_shape
        return result

    def size(self, name: str | None = None) -> Tensor:
        return _named(name, self._get, "size")

    def read(self, index: Any, name: str | None = None) -> Tensor:
        """The element at `index`; zeros if it was never written."""
        return _named(name, self._get, "read", index)

    def gather(self, indices: Any, name: str | None = None) -> Tensor:
        """The elements at `indices`, as the rows of one tensor."""
        return _named(name, self._get, "gather", indices)

    def stack(self, name: str | None = None) -> Tensor:
        """All elements, as the rows of one tensor."""
        return _named(name, self._get, "stack")

    def concat(self, name: str | None = None) -> Tensor:
        """All elements, joined along their first axis."""
        return _named(name, self._get, "concat")

    def write(self, index: Any, value: Any, name: str | None = None) -> TensorArray:
        value = self._element(value)
        return _named(name, self._put, "write", value.ndim, as_index(index), value)

    def scatter(self, indices: Any, value: Any, name: str | None = None) -> TensorArray:
        """Writes the rows of `value` at `indices`."""
        value = self._element(value)
        return _named(name, self._put, "scatter", value.shape[1:].rank, as_index(indices), value)

    def unstack(self, value: Any, name: str | None = None) -> TensorArray:
        """Replaces the elements by the rows of `value`."""
        value = self._element(value)
        return _named(name, self._put, "unstack", value.shape[1:].rank, value)

    def split(self, value: Any, lengths: Any, name: str | None = None) -> TensorArray:
        """Replaces the elements by pieces of `value` with these numbers of rows."""
        return _named(
            name, self._put, "split", None, self._element(value), tf.cast(lengths, dtypes.int64)
        )

    def identity(self) -> TensorArray:
        return self

    def close(self, name: str | None = None) -> Any:
        """An op that does nothing: an array is freed when nothing holds it."""
        return tf.no_op(name)


def _named(name: str | None, method: Callable[..., R], *arguments: Any) -> R:
    """In a graph, the op that gives the result is called `name`."""
    if name is None or not _core.is_tracing():
        return method(*arguments)
    with _core.name_scope(name):
        result = method(*arguments)
        last: Any = result.flow if isinstance(result, TensorArray) else result
        _core.in_trace(last).op._node.name_after_scope()
    return result


def as_index(value: Any) -> Tensor:
    if not tf.is_tensor(value):
        return _core.convert(value, dtypes.int32)
    if not value.dtype.is_integer:
        raise TypeError(f"a TensorArray's indices must be integers, not {value.dtype.name}")
    return tf.cast(value, dtypes.int32)


class _EagerTensorArray(TensorArray):
    """A Python list, so that a write takes constant time. In a graph it acts as its base does."""

    def _start(self, size: Any, clear_after_read: bool) -> None:
        self._items: list[Tensor | None] = [None] * int(size)
        self._clear_after_read = clear_after_read
        self._cleared: set[int] = set()

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        array = self._reserved(len(self._items))
        array._infer_shape = self._infer_shape
        for index, item in enumerate(self._items):
            array = array if item is None else array.write(index, item)
        return array._parts()

    def _at(self, index: int) -> Tensor:
        if not 0 <= index < len(self._items):
            message = (
                f"Tried to read from index {index}, but the array's size is {len(self._items)}"
            )
            raise OutOfRangeError(None, None, message)
        if index in self._cleared:
            message = f"index {index} was cleared after a previous read; try clear_after_read=False"
            raise InvalidArgumentError(None, None, message)
        item = self._items[index]
        return tf.zeros(self.element_shape, self.dtype) if item is None else item

    def _set(self, index: int, value: Tensor) -> None:
        if index < 0 or (index >= len(self._items) and not self.dynamic_size):
            message = (
                f"Tried to write to index {index} of an array of fixed size {len(self._items)}"
            )
            raise OutOfRangeError(None, None, message)
        merged = self.element_shape.merge_with(value.shape)
        if self._infer_shape:
            self._fields["element_shape"] = merged
        self._items += [None] * (index + 1 - len(self._items))
        self._items[index] = value
        self._cleared.discard(index)

    def _get(self, method: str, *indices: Any) -> Tensor:
        if _core.is_tracing():
            return super()._get(method, *indices)
        if method == "size":
            return tf.constant(len(self._items))
        if method == "read":
            item = self._at(int(indices[0]))
            if self._clear_after_read:
                self._cleared.add(int(indices[0]))
            return item
        items = [self._at(int(i)) for i in (indices[0] if indices else range(len(self._items)))]
        if not items:
            row = self.element_shape[1:] if method == "concat" else self.element_shape
            return tf.zeros([0, *(row if row.is_fully_defined() else [])], self.dtype)
        return tf.concat(items, 0) if method == "concat" else tf.stack(items)

    def _put(self, method: str, element_rank: int | None, *arguments: Tensor) -> TensorArray:
        if _core.is_tracing():
            return super()._put(method, element_rank, *arguments)
        pairs: Any
        if method == "write":
            pairs = [arguments]
        elif method == "scatter":
            indices, rows = arguments
            if len(indices) != len(rows):
                raise ValueError(f"cannot scatter {len(rows)} rows to {len(indices)} indices")
            pairs = zip(indices, rows, strict=True)
        else:
            pieces = getattr(tf, method)(*arguments)
            if method == "split" and len(pieces) != len(self._items) and not self.dynamic_size:
                message = f"{len(pieces)} lengths for an array of fixed size {len(self._items)}"
                raise InvalidArgumentError(None, None, message)
            if len(pieces) > len(self._items) and not self.dynamic_size:
                raise ValueError(f"{len(pieces)} tensors do not fit an array of {len(self._items)}")
            self._infer_shape &= method == "unstack"
            self._items, pairs = [None] * len(pieces), enumerate(pieces)
        for index, value in pairs:
            self._set(int(index), value)
        return self


class TensorArraySpec(TypeSpec):
    """The type of a `TensorArray`."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        flow, size = TensorSpec([], dtypes.variant), TensorShape([None])
        self._fields: tuple[Any, ...] = (
            flow,
            dtypes.as_dtype(dtype),
            TensorShape(element_shape),
            dynamic_size,
            size,
        )

    @staticmethod
    def from_value(value: TensorArray) -> TypeSpec:
        return value._type_spec

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, self._fields

    def __repr__(self) -> str:
        return f"TensorArraySpec({self._fields[2]!r}, {self._fields[1]!r}, {self._fields[3]})"


def _make_value(fields: dict[str, Any]) -> TensorArray:
    array = object.__new__(TensorArray)
    array._fields = fields
    return array


def _make_spec(fields: dict[str, Any]) -> TensorArraySpec:
    spec = object.__new__(TensorArraySpec)
    spec._fields = tuple(fields[name] for name in _RECORD.fields)
    return spec


_RECORD = Record(
    "tf.TensorArray",
    ("flow", "dtype", "element_shape", "dynamic_size", "shape"),
    _make_value,
    _make_spec,
    builtin=True,
)
