"""Learning rates that depend on the number of updates so far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._missing import explain_missing_names
from tensorbrook._named import Configured


class LearningRateSchedule(Configured):
    """A callable from the step, an int64 scalar, to the rate."""

    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(step)")


class _OfEngine(LearningRateSchedule):
    _kind = ""

    def __call__(self, step: Any) -> Any:
        return _core.scheduled_rate(self._kind, vars(self), tf.cast(step, tf.int64))


class ExponentialDecay(_OfEngine):
    """`initial_learning_rate * decay_rate ** (step / decay_steps)`; `//` if `staircase`."""

    _kind = "ExponentialDecay"

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        decay_rate: float,
        staircase: bool = False,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, int(decay_steps)
        self.decay_rate, self.staircase = decay_rate, staircase


class PolynomialDecay(_OfEngine):
    """Reaches `end_learning_rate` in `decay_steps`, along a straight line if `power` is 1."""

    _kind = "PolynomialDecay"

    def __init__(
        self,
        initial_learning_rate: float,
        decay_steps: int,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
    ) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, int(decay_steps)
        self.end_learning_rate, self.power = end_learning_rate, power


class CosineDecay(_OfEngine):
    """Reaches `alpha` times the first rate in `decay_steps`, along half a cosine wave."""

    _kind = "CosineDecay"

    def __init__(self, initial_learning_rate: float, decay_steps: int, alpha: float = 0.0) -> None:
        self.initial_learning_rate, self.decay_steps = initial_learning_rate, int(decay_steps)
        self.alpha = alpha


class PiecewiseConstantDecay(_OfEngine):
    """`values[i]` up to and including step `boundaries[i]`, and then the last value."""

    _kind = "PiecewiseConstantDecay"

    def __init__(self, boundaries: Sequence[int], values: Sequence[float]) -> None:
        if len(values) != len(boundaries) + 1:
            raise ValueError("there must be one more value than there are boundaries")
        self.boundaries, self.values = list(boundaries), [float(value) for value in values]


explain_missing_names(__name__)
