"""Bounds on weights, which optimizers apply after each update."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core
from tensorbrook._missing import explain_missing_names
from tensorbrook._named import Configured, find_named


class Constraint(Configured):
    """A callable from a tensor to one of the same shape."""


class NonNeg(Constraint):
    """Replaces negative elements with zero."""

    def __call__(self, w: Any) -> Any:
        return _core.op("Relu", w)


class MaxNorm(Constraint):
    """Scales down each vector along `axis` that is longer than `max_value`."""

    def __init__(self, max_value: float = 2, axis: int = 0) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, w: Any) -> Any:
        return _core.max_norm(_core.convert(w), self.max_value, self.axis)


non_neg, max_norm = NonNeg, MaxNorm


def get(identifier: Any) -> Any:
    """The constraint that a name, a class or a callable stands for; None for None."""
    return find_named(identifier, __name__)


explain_missing_names(__name__)
