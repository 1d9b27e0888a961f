"""The strategies. The engine runs the replicas; this file deals with Python's structures."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from tensorbrook import _core, config, nest
from tensorbrook._convert import as_tensors
from tensorbrook._indexed_slices import IndexedSlices
from tensorbrook._missing import refuse
from tensorbrook._variable import Variable
from tensorbrook.autograph import _conversion
from tensorbrook.data import Dataset
from tensorbrook.distribute._context import (
    CURRENT,
    InputContext,
    ReduceOp,
    ReplicaContext,
    ValueContext,
    entered,
    is_mean,
)
from tensorbrook.distribute._values import PerReplica, regroup, split


class Strategy:
    """Runs functions on replicas, and combines their results.

    Every process must make the same calls in the same order. Where a process has one replica, its
    per-replica values are plain values.
    """

    def __init__(self, native: _core.distribute.Strategy) -> None:
        self._native = native
        self._ids = range(native.first_replica, native.first_replica + native.num_local_replicas)

    @property
    def num_replicas_in_sync(self) -> int:
        return self._native.num_replicas

    @property
    def is_chief(self) -> bool:
        """Whether this process runs replica 0, and so is the one to print and write files."""
        return self._ids[0] == 0

    @contextlib.contextmanager
    def scope(self) -> Iterator[Strategy]:
        """Variables that are made in here, or in `run`, are the same on all replicas."""
        with self._native.scope(), entered(self, CURRENT.replica):
            yield self

    def run(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        options: Any = None,
    ) -> Any:
        """Calls `fn` for each local replica, with its own part of each per-replica argument."""
        if not isinstance(args, (list, tuple)):
            raise ValueError(f"args must be a list or a tuple, but is {args!r}")
        count = len(self._ids)
        positional = [split(x, count) for x in args]
        keywords = {name: split(x, count) for name, x in (kwargs or {}).items()}
        results: list[Any] = [None] * count
        converts = _conversion.is_enabled()

        def play(i: int) -> None:
            with entered(self, ReplicaContext(self, self._ids[i])), _conversion.enabled(converts):
                results[i] = _conversion.convert(fn)(
                    *(x[i] for x in positional), **{name: x[i] for name, x in keywords.items()}
                )

        self._native.run(play)
        return regroup(results)

    def reduce(self, reduce_op: ReduceOp | str, value: Any, axis: int | None) -> Any:
        """Combines each tensor over all replicas, and also along `axis` unless that is None."""
        mean = is_mean(reduce_op)

        def reduce(leaf: Any) -> Any:
            parts = as_tensors(split(leaf, len(self._ids)))
            if not isinstance(parts[0], IndexedSlices):
                return self._native.reduce(mean, parts, axis)
            refuse("reduce of IndexedSlices", axis=axis)
            rows, indices = self._native.gather(tuple((x.values, x.indices) for x in parts), 0)
            rows = rows / self.num_replicas_in_sync if mean else rows
            return IndexedSlices(rows, indices, parts[0].dense_shape)

        return nest.map_structure(reduce, value)

    def gather(self, value: Any, axis: int) -> Any:
        """Joins each tensor along `axis`, in the order of the replicas."""
        return self._native.gather(as_tensors(split(value, len(self._ids))), axis)

    def barrier(self) -> None:
        """Returns when every process has called it."""
        self._native.barrier()

    def experimental_local_results(self, value: Any) -> tuple[Any, ...]:
        """What each replica of this process has of `value`."""
        if any(isinstance(leaf, (PerReplica, Variable)) for leaf in nest.flatten(value)):
            return split(value, len(self._ids))
        return (value,)

    def experimental_distribute_values_from_function(
        self, value_fn: Callable[[ValueContext], Any]
    ) -> Any:
        """A per-replica value, from a call of `value_fn` for each local replica."""
        return regroup([value_fn(ValueContext(i, self.num_replicas_in_sync)) for i in self._ids])

    def experimental_distribute_dataset(self, dataset: Dataset, options: Any = None) -> Dataset:
        """Splits each batch between the replicas. Every process must have the same `dataset`."""
        return _regrouped(self._native.split_batches(dataset._native))

    def distribute_datasets_from_function(
        self, dataset_fn: Callable[[InputContext], Dataset], options: Any = None
    ) -> Dataset:
        """Each replica reads its own batches; empty ones if it runs out before the others."""
        count = self.num_replicas_in_sync
        own = [dataset_fn(InputContext(count, i, count))._native for i in self._ids]
        return _regrouped(self._native.join_datasets(own))


def _regrouped(native: _core.Dataset) -> Dataset:
    return Dataset(native.trace_stage(regroup, False))


class MirroredStrategy(Strategy):
    """A replica for each of `devices`, or each logical CPU, in this process. They take turns."""

    def __init__(self, devices: Sequence[Any] | None = None, cross_device_ops: Any = None) -> None:
        names = [str(getattr(x, "name", x)) for x in devices or config.list_logical_devices()]
        if any("CPU" not in name.upper() for name in names) or len(set(names)) < len(names):
            raise ValueError(f"the devices must be distinct CPUs, but are {names}")
        super().__init__(_core.distribute.mirrored(len(names)))


class MultiWorkerMirroredStrategy(Strategy):
    """A replica for each rank of the MPI job; one if no launcher started this process."""

    def __init__(self, cluster_resolver: None = None, communication_options: Any = None) -> None:
        refuse("MultiWorkerMirroredStrategy", cluster_resolver=cluster_resolver)
        seconds = getattr(communication_options, "timeout_seconds", None)
        timeout_ms = math.ceil(seconds * 1000) if seconds else None
        bucket_bytes = getattr(communication_options, "bytes_per_pack", None)
        super().__init__(_core.distribute.multi_worker(timeout_ms, bucket_bytes or None))


@functools.cache
def _default_strategy() -> Strategy:
    return Strategy(_core.distribute.mirrored(1))


def get_strategy() -> Strategy:
    """The strategy whose `scope` or `run` this thread is in, or else one of a single replica."""
    strategy: Strategy = CURRENT.strategy or _default_strategy()
    return strategy
