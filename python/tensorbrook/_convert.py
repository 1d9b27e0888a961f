"""From Python's and other libraries' values to tensors. native/convert.cc does plain literals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes, nest
from tensorbrook._api import api
from tensorbrook._composite import CompositeTensor
from tensorbrook._operation import Operation
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import EagerTensor, SymbolicTensor, Tensor
from tensorbrook.dtypes import DType

NUMPY_ARRAY = np.ndarray

_CONVERTERS: dict[type, Callable[..., Any]] = {}


def _rank_of_kind(dtype: DType) -> int:
    return 3 if dtype.is_complex else 2 if dtype.is_floating else 1 if dtype.is_integer else 0


def _from_numpy(array: Any, dtype: DType | None) -> Tensor:
    if array.dtype.kind in "SUO":
        items = array.ravel().tolist()
        if not all(isinstance(item, (str, bytes, int, float)) for item in items):
            raise ValueError("Failed to convert a NumPy array of objects to a Tensor")
        flat = _core.convert(items, dtype or (None if items else dtypes.string))
        with _core.eager_scope():
            return _reshape(flat, array.shape)
    own = dtypes.as_dtype(array.dtype)
    if dtype is not None and dtype is not own:
        if not dtype.is_numeric or (array.size and _rank_of_kind(dtype) < _rank_of_kind(own)):
            raise TypeError(f"Cannot convert an array of {own.name} to a Tensor of {dtype.name}")
        return cast_now(_from_numpy(array, None), dtype)
    if own is dtypes.bfloat16:
        return cast_now(_from_numpy(array.astype(np.float32), None), own)
    if not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
        array = np.array(array, own.as_numpy_dtype, order="C")
    return _core.from_array(array, True)


def cast_now(x: Tensor, dtype: DType) -> Tensor:
    with _core.eager_scope():
        return _core.compound("cast", x, dtype.as_datatype_enum)


def _reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    result: Tensor = _core.op("Reshape", x, list(shape))
    return result


def _from_nested(items: Sequence[Any], dtype: DType | None) -> Tensor:
    """A list that holds tensors, or NumPy's values."""
    leaves = nest.flatten(items)
    typed = [x for x in leaves if isinstance(x, Tensor) or hasattr(x, "__tf_tensor__")]
    if typed:
        first = typed[0] if isinstance(typed[0], Tensor) else _core.convert(typed[0], dtype)
        packed: Tensor = _core.op("Pack", [_core.convert(item, first.dtype) for item in items])
        return packed
    for leaf in leaves:
        if not isinstance(leaf, (int, float, complex, str, bytes, np.ndarray, np.generic)):
            _core.convert(leaf)  # It raises for what no tensor can hold.
    if dtype is None:
        dtype = next((dtypes.as_dtype(x.dtype) for x in leaves if hasattr(x, "dtype")), None)
        if dtype is not None and dtype.is_integer and any(isinstance(x, float) for x in leaves):
            dtype = dtypes.float32
    try:
        array = np.array(items)
    except ValueError:
        raise ValueError("cannot convert a non-rectangular sequence to a Tensor") from None
    return _core.convert(array.tolist()) if dtype is None else _from_numpy(array, dtype)


def convert_other(value: Any, dtype: DType | None) -> Any:
    """What `_core.convert` does with all but tensors and Python's own literals."""
    if isinstance(value, (np.ndarray, np.generic)):
        return _from_numpy(np.asarray(value), dtype)
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"Cannot convert a partially known TensorShape {value} to a Tensor")
        return _core.convert(value.as_list(), dtype or (None if value.rank else dtypes.int32))
    for cls in type(value).__mro__:
        if cls in _CONVERTERS:
            return _CONVERTERS[cls](value, dtype=dtype, name=None, as_ref=False)
    if hasattr(value, "__array__") and type(value).__module__.startswith("tensorflow."):
        return _from_numpy(np.asarray(value), dtype)
    if hasattr(value, "__tf_tensor__"):
        return value.__tf_tensor__(dtype, None)
    if isinstance(value, (list, tuple)):
        return _from_nested(value, dtype)
    if isinstance(value, Sequence) and not isinstance(value, (bytearray, memoryview)):
        return _core.convert(list(value), dtype)
    if hasattr(value, "__array__") or isinstance(value, (bytearray, memoryview)):
        return _from_numpy(np.asarray(value), dtype)
    if isinstance(value, float):
        return _core.convert(float(value), dtype)
    raise ValueError(
        f"Attempt to convert a value ({value!r}) of an unsupported type ({type(value)}) to a Tensor"
    )


def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor: a tensor itself, a variable's value, or a copy of anything else.

    Python's floats become float32 and its integers int32, unless there is a `dtype`, which the
    result must have, or a `dtype_hint` that they fit.
    """
    if dtype is None and dtype_hint is not None:
        try:
            tensor = _core.convert(value, dtype_hint)
        except (TypeError, ValueError):
            tensor = _core.convert(value)
    else:
        tensor = _core.convert(value, dtype)
    if dtype is not None and tensor.dtype != dtype:
        raise ValueError(
            f"Tensor conversion requested dtype {dtypes.as_dtype(dtype).name} for a Tensor with "
            f"dtype {tensor.dtype.name}; use tf.cast"
        )
    if tensor is value or isinstance(tensor, SymbolicTensor) or not _core.is_tracing():
        return tensor
    return constant(tensor, name=name)


@api("Const")
def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const"
) -> Tensor:
    """A tensor with a copy of `value`, which is reshaped to `shape`, or repeated if a scalar."""
    if isinstance(value, SymbolicTensor):
        raise TypeError(f"tf.constant needs a value, but {value} is symbolic; use tf.identity")
    if dtype is not None and isinstance(value, np.ndarray) and value.dtype.kind in "fc":
        tensor = cast_now(_core.convert(value), dtypes.as_dtype(dtype))
    else:
        tensor = _core.convert(value, dtype)
    if dtype is not None and tensor.dtype != dtype:
        raise TypeError(f"Expected a tensor of {dtype!r}, but got one of {tensor.dtype!r}")
    if shape is not None:
        sizes = TensorShape(shape)
        if tensor.shape.num_elements() not in (1, sizes.num_elements()):
            raise TypeError(f"a value of shape {tensor.shape} cannot fill the shape {sizes}")
        with _core.eager_scope():
            if tensor.shape.num_elements() == 1:
                tensor = _core.op("Fill", sizes, _reshape(tensor, []))
            else:
                tensor = _reshape(tensor, sizes.as_list())
    return _core.in_trace(tensor)


def is_tensor(x: Any) -> bool:
    """Whether `x` is a tensor, a variable, or a ragged, sparse or indexed-slices value."""
    if isinstance(x, CompositeTensor):
        return isinstance(x, (tf.RaggedTensor, tf.SparseTensor, tf.IndexedSlices))
    return isinstance(x, Tensor) or hasattr(x, "__tf_tensor__")


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value as NumPy holds it, if it is known before the graph runs; otherwise None."""
    if not isinstance(tensor, Tensor):
        return None if is_tensor(tensor) or isinstance(tensor, CompositeTensor) else tensor
    known = tensor if isinstance(tensor, EagerTensor) else _core.static_value(tensor)
    return None if known is None else known.numpy()


def register_tensor_conversion_function(
    base_type: type, conversion_func: Callable[..., Any], priority: int = 100
) -> None:
    """Has `conversion_func(value, dtype, name, as_ref)` convert the instances of `base_type`."""
    _CONVERTERS[base_type] = conversion_func


def matching(*values: Any) -> list[Tensor]:
    """`values` as tensors, where those without a dtype take that of the first that has one."""
    tensors = [_core.convert(x) if is_tensor(x) else None for x in values]
    dtype = next((x.dtype for x in tensors if x is not None), None)
    results = []
    for tensor, value in zip(tensors, values, strict=True):
        results.append(_core.convert(value, dtype) if tensor is None else tensor)
        dtype = dtype or results[-1].dtype
    return results


def as_tensors(structure: Any, strict: bool = True) -> Any:
    """`structure` with tensors for its numbers, strings, arrays and variables; None for an op.

    What cannot be converted raises TypeError, or stays if not `strict`.
    """

    def convert(leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, (Tensor, CompositeTensor)):
            return leaf
        if isinstance(leaf, Operation):
            return None
        try:
            return _core.convert(leaf)
        except (TypeError, ValueError):
            if not strict:
                return leaf
            raise TypeError(
                "a traced function, branch or loop must give tensors, composite values or None, "
                f"or structures of them, but gave {leaf!r}"
            ) from None

    return nest.map_structure(convert, structure)
