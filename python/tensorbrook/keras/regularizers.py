"""Penalties on weights, which a model adds to its loss."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core
from tensorbrook._missing import explain_missing_names
from tensorbrook._named import Configured, find_named


class Regularizer(Configured):
    """A callable from a tensor to a scalar."""


class L1L2(Regularizer):
    """`l1 * sum(abs(x)) + l2 * sum(x * x)`."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = l1, l2

    def __call__(self, x: Any) -> Any:
        return _core.penalty(_core.convert(x), self.l1, self.l2)


class L1(L1L2):
    """`l1 * sum(abs(x))`."""

    def __init__(self, l1: float = 0.01) -> None:
        super().__init__(l1=l1)


class L2(L1L2):
    """`l2 * sum(x * x)`."""

    def __init__(self, l2: float = 0.01) -> None:
        super().__init__(l2=l2)


l1, l2 = L1, L2


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    """`L1L2`, with other defaults."""
    return L1L2(l1, l2)


def get(identifier: Any) -> Any:
    """The regularizer that a name, a class or a callable stands for; None for None."""
    return l1_l2() if identifier == "l1_l2" else find_named(identifier, __name__)


explain_missing_names(__name__)
