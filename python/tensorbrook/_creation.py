"""Making tensors, and asking for their shapes."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._convert import is_tensor, matching
from tensorbrook._elementwise import compound, op
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor


def as_shape(shape: Any) -> Tensor:
    """An integer vector; a single size counts as a list of one."""
    sizes = _core.convert(shape)
    if sizes.shape.num_elements() == 0:
        return _core.convert([], dtypes.int32)
    return op("Reshape", sizes, [1]) if sizes.ndim == 0 else sizes


@api("zeros")
def zeros(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of zeros."""
    if (dtype := dtypes.as_dtype(dtype)) is dtypes.string:
        return fill(shape, "")
    return compound("zeros", as_shape(shape), dtype.as_datatype_enum)


@api("ones")
def ones(shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """A tensor of ones."""
    return compound("ones", as_shape(shape), dtypes.as_dtype(dtype).as_datatype_enum)


@api("zeros_like", 1)
def zeros_like(input: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Zeros in the shape of `input`."""
    return op("ZerosLike", input) if dtype is None else zeros(shape(input), dtype)


@api("ones_like", 1)
def ones_like(input: Any, dtype: Any = None, name: str | None = None) -> Tensor:
    """Ones in the shape of `input`."""
    return op("OnesLike", input) if dtype is None else ones(shape(input), dtype)


@api("Fill")
def fill(dims: Any, value: Any, name: str | None = None) -> Tensor:
    """A tensor of the shape `dims` that repeats the scalar `value`."""
    return op("Fill", as_shape(dims), value)


_WIDENING = (
    dtypes.int32,
    dtypes.int64,
    dtypes.float16,
    dtypes.bfloat16,
    dtypes.float32,
    dtypes.float64,
)


@api("range")
def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    """From `start` up to but not including `limit`; with one argument, from 0 up to that."""
    bounds = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        own = {_core.convert(x).dtype for x in bounds}
        dtype = next((known for known in reversed(_WIDENING) if known in own), dtypes.int32)
    return op(
        "Range", *(tf.cast(x, dtype) if is_tensor(x) else _core.convert(x, dtype) for x in bounds)
    )


@api("linspace")
def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, both included, along a new axis."""
    start, stop = matching(start, stop)
    dtype = dtypes.float64 if start.dtype.is_integer else start.dtype
    steps = tf.cast(range(num), dtype)
    share = steps / tf.maximum(tf.cast(num, dtype) - 1, 1)
    start, stop = (tf.cast(x, dtype)[..., None] for x in (start, stop))
    values = tf.where(tf.equal(share, 1), stop, start + (stop - start) * share)
    return tf._array.move_axis(values, -1, axis)


@api("eye")
def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """The identity matrix, or a batch of them."""
    columns = range(num_rows if num_columns is None else num_columns)
    matrix = tf.cast(tf.equal(range(num_rows)[:, None], columns), dtype)
    if batch_shape is None:
        return matrix
    return tf.broadcast_to(matrix, tf.concat([as_shape(batch_shape), shape(matrix)], 0))


@api("one_hot")
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """Adds an axis of size `depth`, by default last, that is 1 at each index and 0 elsewhere."""
    given = [x for x in (on_value, off_value) if x is not None]
    dtype = dtype or (matching(*given)[0].dtype if given else dtypes.float32)
    on = ones([], dtype) if on_value is None else _core.convert(on_value, dtype)
    off = zeros([], dtype) if off_value is None else _core.convert(off_value, dtype)
    return op("OneHot", indices, depth, on, off, axis=axis)


@api("SequenceMask")
def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """Adds a last axis, in which the first `lengths` positions are true."""
    lengths = _core.convert(lengths)
    maxlen = tf.maximum(tf.reduce_max(lengths), 0) if maxlen is None else maxlen
    return tf.cast(range(maxlen, dtype=lengths.dtype) < lengths[..., None], dtype)


def meshgrid(*args: Any, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Coordinate grids from coordinate vectors, as in NumPy."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', but is {indexing!r}")
    places = [i for i, _ in enumerate(args)]
    if indexing == "xy" and len(args) > 1:
        places[:2] = 1, 0
    sizes = [size(args[i]) for i in places]
    return [
        tf.broadcast_to(tf.reshape(x, [-1 if i == place else 1 for i in sorted(places)]), sizes)
        for x, place in zip(args, places, strict=True)
    ]


@api("Shape")
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The shape as a tensor, which works also where it is not known until the graph runs."""
    return op("Shape", input, out_type=out_type)


def shape_n(input: Any, out_type: Any = None, name: str | None = None) -> list[Tensor]:
    """The shape of each of a list of tensors."""
    return [shape(x, out_type) for x in input]


@api("Size")
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements, as a tensor."""
    return op("Size", input, out_type=out_type)


@api("Rank")
def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes, as a tensor."""
    return op("Rank", input)


@api("EnsureShape")
def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """`x`, with that much known of its shape, which is checked when the graph runs."""
    return op("EnsureShape", x, shape=TensorShape(shape))


@api("BroadcastArgs")
def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape to which two shapes, given as tensors, broadcast."""
    return op("BroadcastArgs", shape_x, shape_y)
