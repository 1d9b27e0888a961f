"""Rules that cut a variable into parts along one axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from tensorbrook import _core

Partitioner = Callable[..., list[int]]


def fixed_size_partitioner(num_shards: int, axis: int = 0) -> Partitioner:
    """Into `num_shards` parts of nearly equal size."""
    return lambda shape, dtype: _core.partition(shape, dtype, num_shards, axis, False)


def variable_axis_size_partitioner(
    max_shard_bytes: int, axis: int = 0, *, max_shards: int | None = None
) -> Partitioner:
    """Into the fewest parts of at most `max_shard_bytes`, but no more than `max_shards`."""

    def partition(shape: Any, dtype: Any) -> list[int]:
        counts = _core.partition(shape, dtype, max_shard_bytes, axis, True)
        return [min(count, max_shards or count) for count in counts]

    return partition


def min_max_variable_partitioner(
    max_partitions: int = 1, axis: int = 0, min_slice_size: int = 256 << 10
) -> Partitioner:
    """Into a part for each `min_slice_size` bytes, but no more than `max_partitions`."""

    def partition(shape: Any, dtype: Any) -> list[int]:
        wanted = math.ceil(shape.num_elements() * dtype.size / min_slice_size)
        return fixed_size_partitioner(max(1, min(wanted, max_partitions)), axis)(shape, dtype)

    return partition
