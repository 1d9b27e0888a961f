"""Reshaping, joining, cutting, gathering and sorting."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes, nest
from tensorbrook._api import api
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import is_tensor, matching
from tensorbrook._creation import as_shape, shape
from tensorbrook._elementwise import binary, compound, described, op
from tensorbrook._tensor import Tensor

tile = binary("Tile", "`input` repeated along each axis.", ("input", "multiples"), False)
reverse = binary("ReverseV2", "Reverses the listed axes.", ("tensor", "axis"), False)


def _on_components(op_name: str, x: Any) -> Any:
    if isinstance(x, CompositeTensor):
        return nest.map_structure(lambda part: op(op_name, part), x, expand_composites=True)
    return op(op_name, x)


@api("Identity")
def identity(input: Any, name: str | None = None) -> Any:
    """The same value, from an op of its own."""
    return _on_components("Identity", input)


@api("StopGradient")
def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same value, through which no gradient flows back."""
    return _on_components("StopGradient", input)


@api("Bitcast")
def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    """The same bytes, read as another dtype."""
    return op("Bitcast", input, type=type)


@api("Reshape")
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, and is then worked out."""
    return op("Reshape", tensor, as_shape(shape))


@api("ExpandDims")
def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """Inserts an axis of size 1."""
    return op("ExpandDims", input, axis)


@api("Squeeze")
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Removes the given axes of size 1, or all of them."""
    return op("Squeeze", input, squeeze_dims=[axis] if isinstance(axis, int) else axis)


@api("transpose")
def transpose(
    a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose"
) -> Tensor:
    """Axis `i` of the result is axis `perm[i]` of `a`. By default the axes are reversed."""
    a = tf.math.conj(a) if conjugate else _core.convert(a)
    return compound("transpose", a) if perm is None else op("Transpose", a, perm)


def with_dense_gradient(x: Any) -> Any:
    """`x`, to be gathered from inside a function whose gradient should not be `IndexedSlices`."""
    if isinstance(x, Tensor) and (x.dtype.is_floating or x.dtype.is_complex):
        same = op("Reshape", x, op("Shape", x))
        same.set_shape(x.shape)
        return same
    return x


def _known_rank(x: Tensor, user: str) -> int:
    if x.ndim is None:
        raise ValueError(f"{user} needs a tensor of known rank; use tf.ensure_shape")
    return x.ndim


def move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    order = list(range(_known_rank(x, "moving an axis")))
    moved = order.pop(source)
    order.insert(destination % (len(order) + 1), moved)
    return x if order == sorted(order) else transpose(x, order)


@api("BroadcastTo")
def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """`input` repeated to fill `shape`, by NumPy's rules."""
    return op("BroadcastTo", input, as_shape(shape))


@api("Roll")
def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """Shifts the elements along axes, and wraps them around."""
    return op("Roll", input, shift, axis)


@api("ReverseSequence")
def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Reverses the first `seq_lengths[i]` items of each sequence `i`."""
    return op("ReverseSequence", input, seq_lengths, seq_dim=seq_axis, batch_dim=batch_axis)


@api("Pad")
def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    constant_values: Any = 0,
    name: str | None = None,
) -> Tensor:
    """`paddings` has a row (before, after) for each axis; `mode` may be REFLECT or SYMMETRIC."""
    if mode.upper() in ("REFLECT", "SYMMETRIC"):
        return op("MirrorPad", tensor, paddings, mode=mode.upper())
    if mode.upper() != "CONSTANT":
        raise ValueError(f"mode must be CONSTANT, REFLECT or SYMMETRIC, but is {mode!r}")
    if isinstance(constant_values, int) and constant_values == 0:
        return op("Pad", tensor, paddings)
    return op("PadV2", tensor, paddings, constant_values)


@api("concat")
def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """Joins tensors along an axis that they have."""
    values = values if isinstance(values, (list, tuple)) else [values]
    return op("Identity", values[0]) if len(values) == 1 else op("ConcatV2", values, axis)


@api("stack")
def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Joins tensors of one shape along a new axis."""
    if axis == 0 and not any(map(is_tensor, values if isinstance(values, (list, tuple)) else ())):
        return tf.convert_to_tensor(values)
    return op("Pack", values, axis=axis)


@api("unstack")
def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """The slices along `axis`, whose size must be known or given as `num`."""
    value = _core.convert(value)
    if value.ndim is not None and not -value.ndim <= axis < value.ndim:
        raise ValueError(f"axis {axis} is out of range for the shape {value.shape}")
    if (num := value.shape[axis] if num is None else num) is None:
        raise ValueError(f"Cannot infer `num` from the shape {value.shape}")
    return list(_core.op("Unpack", value, num=num, axis=axis))


@api("split")
def split(
    value: Any,
    num_or_size_splits: Any,
    axis: Any = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """Cuts `value` into that many equal parts, or into parts of those sizes."""
    sizes = _core.convert(num_or_size_splits)
    if sizes.ndim == 0:
        return list(_core.op("Split", axis, value, num_split=int(num_or_size_splits)))
    return list(_core.op("SplitV", value, sizes, axis, num_split=num or sizes.shape[0]))


@api("Slice")
def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The box that starts at `begin`. A size of -1 reaches the end of its axis."""
    return op("Slice", input_, begin, size)


@api("StridedSlice")
def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    *,
    name: str | None = None,
) -> Tensor:
    """The op behind `x[...]`."""
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    strides = tf.ones_like(begin) if strides is None else strides
    return op(
        "StridedSlice",
        input_,
        begin,
        end,
        strides,
        **dict(zip(tf._slicing.MASKS, masks, strict=True)),
    )


@api("GatherV2")
def gather(
    params: Any,
    indices: Any,
    validate_indices: Any = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices at `indices` along `axis`. The first `batch_dims` axes are shared by both."""
    axis = batch_dims if axis is None else axis
    if hasattr(params, "sparse_read") and not is_tensor(axis) and axis == 0:
        rows: Tensor = params.sparse_read(indices)
        return rows
    return op("GatherV2", params, indices, axis, batch_dims=batch_dims)


@api("GatherNd")
def gather_nd(params: Any, indices: Any, batch_dims: int = 0, name: str | None = None) -> Tensor:
    """The elements or slices whose coordinates are in the last axis of `indices`."""
    if batch_dims:
        indices = _core.convert(indices)
        sizes = shape(indices, indices.dtype)[:-1]
        rest = _known_rank(indices, "gather_nd") - 2
        places = [
            broadcast_to(reshape(tf.range(sizes[i]), [-1] + [1] * (rest - i)), sizes)[..., None]
            for i in range(batch_dims)
        ]
        indices = concat([*places, indices], -1)
    return op("GatherNd", params, indices)


@api("ScatterNd")
def scatter_nd(indices: Any, updates: Any, shape: Any, *, name: str | None = None) -> Tensor:
    """Zeros of `shape`, plus `updates` at `indices`."""
    return op("ScatterNd", indices, updates, shape)


def _scatter(op_name: str, what: str) -> Callable[..., Tensor]:
    def scatter(tensor: Any, indices: Any, updates: Any, *, name: str | None = None) -> Tensor:
        return op(op_name, tensor, indices, updates)

    return api(op_name)(described(scatter, op_name, f"A copy of `tensor`, {what} at `indices`."))


tensor_scatter_nd_update = _scatter("TensorScatterUpdate", "with `updates`")
tensor_scatter_nd_add = _scatter("TensorScatterAdd", "plus `updates`")
tensor_scatter_nd_sub = _scatter("TensorScatterSub", "minus `updates`")
tensor_scatter_nd_max = _scatter("TensorScatterMax", "raised to `updates`")
tensor_scatter_nd_min = _scatter("TensorScatterMin", "lowered to `updates`")


@api("SelectV2")
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """`x` where `condition` holds and `y` elsewhere; without them, the true ones' places."""
    if (x is None) != (y is None):
        raise ValueError("x and y must both be given, or both be None")
    return op("Where", condition) if x is None else op("SelectV2", condition, x, y)


@api("boolean_mask")
def boolean_mask(
    tensor: Any, mask: Any, axis: int | None = None, name: str | None = "boolean_mask"
) -> Tensor:
    """The slices where `mask` holds. It covers as many axes as it has, from `axis` on."""
    tensor, mask, first = _core.convert(tensor), _core.convert(mask), axis or 0
    count = _known_rank(mask, "boolean_mask")
    if count == 0:
        raise ValueError("the mask cannot be a scalar")
    tensor.shape[first : first + count].assert_is_compatible_with(mask.shape)
    if count > 1:
        sizes = shape(tensor)
        tensor = reshape(
            tensor, concat([sizes[:first], [tf.size(mask)], sizes[first + count :]], 0)
        )
    return op("GatherV2", with_dense_gradient(tensor), where(reshape(mask, [-1]))[:, 0], first)


@api("Repeat")
def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Repeats each slice along `axis`, or each element, as in NumPy."""
    x = reshape(input, [-1]) if axis is None else _core.convert(input)
    counts = broadcast_to(tf.cast(repeats, dtypes.int32), [shape(x)[axis or 0]])
    sources = searchsorted(tf.cumsum(counts), tf.range(tf.reduce_sum(counts)), "right")
    return gather(with_dense_gradient(x), sources, axis=axis or 0)


@api("searchsorted")
def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its row of `sorted_sequence`."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', but is {side!r}")
    both = matching(sorted_sequence, values)
    rows = [reshape(x, [tf.reduce_prod(shape(x)[:-1]), shape(x)[-1]]) for x in both]
    places = op("LowerBound" if side == "left" else "UpperBound", *rows, out_type=out_type)
    return reshape(places, shape(both[1]))


def _sorted(values: Any, axis: int, direction: str) -> tuple[Tensor, Tensor]:
    """(values, indices), with `axis` last."""
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f"direction must be ASCENDING or DESCENDING, but is {direction!r}")
    x = _core.convert(values)
    x = x if axis == -1 else move_axis(x, axis, -1)
    flip: Callable[[Any], Any] = tf.bitwise.invert if x.dtype.is_integer else tf.negative
    flip = flip if direction == "ASCENDING" else lambda same: same
    top, indices = tf.math.top_k(flip(x), shape(x)[-1])
    return flip(top), indices


@api("sort")
def sort(
    values: Any, axis: int = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """`values` in order along `axis`."""
    ordered = _sorted(values, axis, direction)[0]
    return ordered if axis == -1 else move_axis(ordered, -1, axis)


@api("argsort")
def argsort(
    values: Any,
    axis: int = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """The indices that sort `values` along `axis`. Equal elements keep their order."""
    indices = _sorted(values, axis, direction)[1]
    return indices if axis == -1 else move_axis(indices, -1, axis)


@api("Unique")
def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """(y, idx): the distinct elements of a vector, and the place of each element among them."""
    return tf.raw_ops.Unique(x=x, out_idx=out_idx)


@api("UniqueWithCounts")
def unique_with_counts(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Any:
    """(y, idx, count): as `unique`, and how often each occurs."""
    return tf.raw_ops.UniqueWithCounts(x=x, out_idx=out_idx)


@api("DynamicPartition")
def dynamic_partition(
    data: Any, partitions: Any, num_partitions: int, name: str | None = None
) -> Any:
    """A list of the slices of `data` that `partitions` sends to each number."""
    return op("DynamicPartition", data, partitions, num_partitions=num_partitions)


@api("DynamicStitch")
def dynamic_stitch(indices: Any, data: Any, name: str | None = None) -> Tensor:
    """Undoes `dynamic_partition`: `result[indices[m][i]] = data[m][i]`."""
    return op("DynamicStitch", indices, data)
