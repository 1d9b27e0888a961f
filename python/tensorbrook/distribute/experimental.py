"""Options, and einsum on tensors that are spread over the replicas."""

from __future__ import annotations

import dataclasses
from typing import Any

from tensorbrook import _core
from tensorbrook._missing import explain_missing_names
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook.distribute._context import ValueContext as ValueContext


@dataclasses.dataclass(frozen=True)
class CommunicationOptions:
    """The size of a bucket of gradients, and how long to wait for another rank."""

    bytes_per_pack: int = 0
    timeout_seconds: float | None = None


class Sharded:
    """Inside `Strategy.run`: this replica's part, `local`, of a tensor of `shape`.

    That is split evenly along `axis`, the first replicas taking one more; or not at all if None.
    """

    def __init__(self, local: Any, shape: Any, axis: int | None) -> None:
        self.local, self.shape, self.axis = _core.convert(local), TensorShape(shape), axis
        self.shape.assert_is_fully_defined()

    @staticmethod
    def from_whole(whole: Any, axis: int | None) -> Sharded:
        """This replica's part of a tensor that all replicas have."""
        return Sharded._of(_core.distribute.shard(_core.convert(whole), axis))

    def whole(self) -> Tensor:
        """The whole tensor, on every replica."""
        return _core.distribute.unshard(self._native)

    @staticmethod
    def _of(native: _core.distribute.Sharded) -> Sharded:
        return Sharded(native.local, native.shape, native.axis)

    @property
    def _native(self) -> _core.distribute.Sharded:
        return _core.distribute.sharded(self.local, self.shape, self.axis)


def sharded_einsum(
    equation: str, *operands: Sharded, axis: int | None = None, whole: bool = False
) -> Sharded:
    """An einsum that moves the fewest bytes between replicas. It is differentiable.

    The result is split along `axis`, or is `whole` on every replica, or else as costs least.
    """
    natives = [operand._native for operand in operands]
    return Sharded._of(_core.distribute.einsum(equation, natives, axis, whole))


explain_missing_names(__name__)
