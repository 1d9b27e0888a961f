"""Making ragged tensors."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._convert import matching
from tensorbrook._missing import explain_missing_names
from tensorbrook._ragged import RaggedTensor
from tensorbrook._ragged_ops import map_flat_values as map_flat_values
from tensorbrook._ragged_ops import stack as stack


def _is_row(item: Any) -> bool:
    return isinstance(item, (list, tuple)) or (isinstance(item, np.ndarray) and item.ndim > 0)


def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
) -> Any:
    """A ragged tensor from nested lists. By default every axis but the first is ragged."""
    levels = [pylist]
    while _is_row(levels[-1]) and any(map(_is_row, levels[-1])):
        if not all(map(_is_row, levels[-1])):
            raise ValueError("all scalar values must have the same nesting depth")
        levels.append([item for row in levels[-1] for item in row])
    if ragged_rank is None:
        ragged_rank = max(
            len(levels) - 1 - len(inner_shape or ()), int(_is_row(pylist) and not len(pylist))
        )
    if ragged_rank >= len(levels) and len(levels[-1]):
        raise ValueError(f"the lists are not nested deep enough for a ragged_rank of {ragged_rank}")
    levels += [[]] * ragged_rank
    values = tf.constant(levels[ragged_rank], dtype)
    if inner_shape is not None:
        values = tf.reshape(values, [len(levels[ragged_rank]), *inner_shape])
    splits = [
        tf.constant([0, *itertools.accumulate(map(len, rows))], dtypes.int64)
        for rows in levels[:ragged_rank]
    ]
    return RaggedTensor(values, splits) if splits else values


def range(
    starts: Any, limits: Any = None, deltas: Any = 1, dtype: Any = None, name: str | None = None
) -> RaggedTensor:
    """A row `tf.range(start, limit, delta)` for each item of the vectors."""
    bounds = matching(*((0, starts, deltas) if limits is None else (starts, limits, deltas)))
    splits, values = _core.op("RaggedRange", *(tf.cast(x, dtype or x.dtype) for x in bounds))
    return RaggedTensor(values, [splits])


def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """The items of each row of `data` where `mask`, which has the same rows, holds."""
    if not isinstance(mask, RaggedTensor) and _core.convert(mask).ndim == 1:
        return tf.gather(data, tf.where(mask)[:, 0])
    data, mask = (
        x if isinstance(x, RaggedTensor) else RaggedTensor.from_tensor(x) for x in (data, mask)
    )
    kept = boolean_mask(data.values, mask.values)
    if len(mask.shape) > 2:
        return data.with_values(kept)
    return RaggedTensor.from_row_lengths(kept, tf.reduce_sum(tf.cast(mask, dtypes.int64), 1))


explain_missing_names(__name__)
