"""Which strategy a thread is in, and which of its replicas it runs."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import threading
from collections.abc import Callable, Iterator
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._convert import as_tensors
from tensorbrook._indexed_slices import IndexedSlices
from tensorbrook._tensor import Tensor


class ReduceOp(enum.Enum):
    """How values are combined. Wherever one is asked for, its name will do."""

    SUM = "SUM"
    MEAN = "MEAN"


def is_mean(reduce_op: ReduceOp | str) -> bool:
    return ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op) is ReduceOp.MEAN


@dataclasses.dataclass(frozen=True)
class ValueContext:
    """The replica for which a value is made."""

    replica_id_in_sync_group: int = 0
    num_replicas_in_sync: int = 1


@dataclasses.dataclass(frozen=True)
class InputContext:
    """The replica for which a dataset is made. Each has an input pipeline of its own."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        size, spare = divmod(global_batch_size, self.num_replicas_in_sync)
        if spare:
            raise ValueError(
                f"a global batch of {global_batch_size} is not divisible by "
                f"{self.num_replicas_in_sync} replicas"
            )
        return size


class ReplicaContext:
    """One replica inside `Strategy.run`. All must reach the same collectives in the same order."""

    def __init__(self, strategy: Any, replica_id: int) -> None:
        self.strategy = strategy
        self.num_replicas_in_sync: int = strategy.num_replicas_in_sync
        self._id = replica_id

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        return tf.constant(self._id)

    def all_reduce(self, reduce_op: ReduceOp | str, value: Any, options: Any = None) -> Any:
        """Combines each tensor of `value` over all replicas. `IndexedSlices` stay sparse."""
        mean = is_mean(reduce_op)

        def reduce(leaf: Any) -> Any:
            if not isinstance(leaf, IndexedSlices):
                return _map_dense(lambda x: _core.distribute.all_reduce(mean, x), leaf)
            rows, indices = self.all_gather((leaf.values, leaf.indices), 0)
            rows = rows / self.num_replicas_in_sync if mean else rows
            return IndexedSlices(rows, indices, leaf.dense_shape)

        return nest.map_structure(reduce, as_tensors(value))

    def all_gather(self, value: Any, axis: int, options: Any = None) -> Any:
        """Joins each tensor of `value` along `axis`, in the order of the replicas."""
        return _map_dense(lambda x: _core.distribute.all_gather(x, axis), as_tensors(value))


def _map_dense(function: Callable[[Tensor], Tensor], value: Any) -> Any:
    for leaf in nest.flatten(value):
        if isinstance(leaf, (tf.RaggedTensor, tf.SparseTensor, IndexedSlices)):
            raise NotImplementedError(f"replicas cannot combine a {type(leaf).__name__}")
    return nest.map_structure(
        lambda x: None if x is None else function(x), value, expand_composites=True
    )


class _Current(threading.local):
    strategy: Any = None
    replica: ReplicaContext | None = None


CURRENT = _Current()


@contextlib.contextmanager
def entered(strategy: Any, replica: ReplicaContext | None) -> Iterator[None]:
    before = CURRENT.strategy, CURRENT.replica
    CURRENT.strategy, CURRENT.replica = strategy, replica
    try:
        yield
    finally:
        CURRENT.strategy, CURRENT.replica = before


def has_strategy() -> bool:
    """Whether this thread is in a strategy's `scope` or `run`."""
    return CURRENT.strategy is not None


def in_cross_replica_context() -> bool:
    """Whether this thread is in a strategy's `scope`, but not in its `run`."""
    return has_strategy() and CURRENT.replica is None


def get_replica_context() -> ReplicaContext | None:
    """The replica in `run`; None in a `scope`; and elsewhere replica 0 of 1."""
    return CURRENT.replica if has_strategy() else ReplicaContext(tf.distribute.get_strategy(), 0)
