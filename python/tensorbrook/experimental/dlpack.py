"""Sharing memory with NumPy, PyTorch and JAX. Their `from_dlpack` also takes a tensor as it is."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core
from tensorbrook._tensor import Tensor

__all__ = ["from_dlpack", "to_dlpack"]


def to_dlpack(tf_tensor: Tensor) -> Any:
    """A DLPack capsule over the tensor's memory, which the receiver must not write to."""
    return tf_tensor.__dlpack__()


def from_dlpack(dlcapsule: Any) -> Tensor:
    """A tensor over the memory of a capsule, or of any array with `__dlpack__`.

    The memory must not change while the tensor lives; `tf.constant` copies instead. Elements that
    are not dense and row-major are copied here too.
    """
    return _core.from_array(dlcapsule, False)
