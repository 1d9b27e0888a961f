"""Teaches the op API ragged tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes, math
from tensorbrook._array import concat, gather, where
from tensorbrook._array import stack as dense_stack
from tensorbrook._clipping import clip_by_value
from tensorbrook._composite import CompositeTensor
from tensorbrook._creation import size
from tensorbrook._dispatch import (
    dispatch_for_api,
    dispatch_for_binary_elementwise_apis,
    dispatch_for_unary_elementwise_apis,
)
from tensorbrook._ragged import RaggedTensor, as_row
from tensorbrook._tensor import Tensor


@dispatch_for_unary_elementwise_apis(RaggedTensor)
def _unary(api_func: Callable[..., Any], x: RaggedTensor) -> RaggedTensor:
    return x.with_flat_values(api_func(x.flat_values))


@dispatch_for_binary_elementwise_apis(RaggedTensor, Any)
@dispatch_for_binary_elementwise_apis(Any, RaggedTensor)
def _binary(api_func: Callable[..., Any], x: Any, y: Any) -> Any:
    dtype = (x if isinstance(x, RaggedTensor) else y).dtype
    x, y = (z if isinstance(z, RaggedTensor) else _core.convert(z, dtype) for z in (x, y))
    return _core.ragged_binary(api_func, x, y)


def _over_innermost(x: RaggedTensor, reduce: Callable[[RaggedTensor], Any]) -> Any:
    inner = reduce(RaggedTensor(x.flat_values, x.nested_row_splits[-1:]))
    return RaggedTensor.from_nested_row_splits(inner, x.nested_row_splits[:-1], validate=False)


def _teach_reduction(dense: Callable[..., Any], method: str) -> None:
    on_bools = dense in (math.reduce_all, math.reduce_any)

    def along(x: RaggedTensor, axis: int) -> Any:
        reduced = _core.composite(
            f"ragged.{method}", math.cast(x, dtypes.int32) if on_bools else x, axis
        )
        return reduced > 0 if on_bools else reduced

    @dispatch_for_api(dense, {"input_tensor": RaggedTensor})
    def reduce(input_tensor: RaggedTensor, axis: Any = None, keepdims: bool = False) -> Any:
        x, rank = input_tensor, len(input_tensor.shape)
        if keepdims:
            raise NotImplementedError("Tensorbrook reduces ragged tensors without keepdims only")
        if axis is None:
            return dense(x.flat_values)
        if isinstance(axis, (list, tuple)):
            for one in sorted((i % rank for i in axis), reverse=True):
                x = dense(x, one)
            return x
        if (axis := int(tf.get_static_value(axis)) % rank) > x.ragged_rank:
            return x.with_flat_values(dense(x.flat_values, axis - x.ragged_rank))
        return (
            _over_innermost(x, lambda rows: along(rows, 1))
            if axis == x.ragged_rank
            else along(x, axis)
        )


_teach_reduction(math.reduce_sum, "reduce_sum")
_teach_reduction(math.reduce_mean, "reduce_mean")
_teach_reduction(math.reduce_prod, "reduce_prod")
_teach_reduction(math.reduce_max, "reduce_max")
_teach_reduction(math.reduce_min, "reduce_min")
_teach_reduction(math.reduce_all, "reduce_min")
_teach_reduction(math.reduce_any, "reduce_max")


@dispatch_for_api(gather, {"params": RaggedTensor}, {"indices": RaggedTensor})
def _gather(
    params: Any, indices: Any, validate_indices: Any = None, axis: Any = None, batch_dims: int = 0
) -> Any:
    if axis or batch_dims:
        raise NotImplementedError("Tensorbrook gathers ragged tensors along axis 0 only")
    if isinstance(indices, RaggedTensor):
        return indices.with_flat_values(gather(params, indices.flat_values))
    return _core.composite("ragged.gather", params, _core.convert(indices))


@dispatch_for_api(concat, {"values": list[RaggedTensor | Tensor | list]})  # type: ignore[type-arg]
def _concat(values: Any, axis: int) -> Any:
    parts = [as_row(x, ragged_rank=1) for x in values]
    return _core.composite("ragged.concat", parts, axis % len(parts[0].shape))


@dispatch_for_api(dense_stack, {"values": list[RaggedTensor]})
def stack(values: Any, axis: int = 0) -> Any:
    """Joins tensors, ragged or not, that may differ in length, along a new first axis."""
    if axis != 0:
        raise NotImplementedError("Tensorbrook stacks ragged tensors along axis 0 only")
    return _core.composite("stack_rows", [as_row(x) for x in values])


@dispatch_for_api(where, {"condition": RaggedTensor})
def _where(condition: RaggedTensor, x: Any = None, y: Any = None) -> Any:
    if x is None or y is None:
        raise NotImplementedError("Tensorbrook's tf.where needs x and y for a ragged condition")
    return map_flat_values(where, condition, x, y)


@dispatch_for_api(size, {"input": RaggedTensor})
def _size(input: RaggedTensor, out_type: Any = None) -> Any:
    return size(input.flat_values, out_type)


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`op` on the flat values of its ragged arguments, which must have the same rows."""
    ragged = [x for x in tf.nest.flatten((args, kwargs)) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    for other in ragged[1:]:
        _core.ragged_binary(lambda x, _: x, ragged[0], other)  # It checks the rows.
    args, kwargs = tf.nest.map_structure(
        lambda x: x.flat_values if isinstance(x, RaggedTensor) else x, (args, kwargs)
    )
    return ragged[0].with_flat_values(op(*args, **kwargs))


def _slice_rows(x: RaggedTensor, part: slice) -> Any:
    """`x[:, part]`."""
    step = 1 if part.step is None else int(part.step)
    starts, lengths = x.row_starts(), x.row_lengths()
    low, high = (0, lengths) if step > 0 else (-1, lengths - 1)

    def bound(given: Any, default: Any) -> Any:
        if given is None:
            return starts + default
        given = math.cast(given, dtypes.int64)
        return starts + clip_by_value(where(given < 0, given + lengths, given), low, high)

    first, last = (low, high) if step > 0 else (high, low)
    return _gather(
        x.values, tf.ragged.range(bound(part.start, first), bound(part.stop, last), step)
    )


def getitem(x: Any, key: tuple[Any, ...]) -> Any:
    if not key or not isinstance(x, CompositeTensor):
        return x[key] if key else x
    assert isinstance(x, RaggedTensor)
    first, rest = key[0], key[1:]
    if first is Ellipsis:
        return getitem(x, (slice(None),) * (len(x.shape) - len(rest)) + rest)
    if not isinstance(first, slice):
        if (
            isinstance(first, int)
            and x.shape[0] is not None
            and not -x.shape[0] <= first < x.shape[0]
        ):
            raise IndexError(f"Row key {first} is out of bounds")
        return getitem(_core.composite("ragged.row", x, _core.convert(first)), rest)
    if any(bound is not None for bound in (first.start, first.stop, first.step)):
        x = _gather(x, tf.range(x.nrows())[first])
    if not rest:
        return x
    if not isinstance(rest[0], slice):
        raise ValueError("Cannot index into an inner ragged dimension")
    x = _slice_rows(x, rest[0])
    return x.with_values(getitem(x.values, (slice(None), *rest[1:])))
