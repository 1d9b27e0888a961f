"""What all layers share."""

from __future__ import annotations

import collections

from tensorbrook._missing import explain_missing_names

__all__ = ["clear_session", "epsilon", "floatx", "get_uid"]

_COUNTS: collections.Counter[str] = collections.Counter()


def get_uid(prefix: str = "") -> int:
    """How often it has been asked about `prefix`, this time included."""
    _COUNTS[prefix] += 1
    return _COUNTS[prefix]


def clear_session() -> None:
    """Has the numbers in the default names of layers start over."""
    _COUNTS.clear()


def floatx() -> str:
    """The default dtype of layers."""
    return "float32"


def epsilon() -> float:
    """How far the cross entropies keep probabilities from 0 and 1."""
    return 1e-7


explain_missing_names(__name__)
