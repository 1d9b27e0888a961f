"""The engine's losses, for Keras's losses and metrics and for `tf.nn`."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core
from tensorbrook._tensor import Tensor

REDUCTIONS = {"auto": 0, "sum_over_batch_size": 0, "sum": 2, "none": 3}  # The engine's numbers.


def reduce_losses(losses: Any, sample_weight: Any, reduction: str) -> Tensor:
    weights = None if sample_weight is None else _core.convert(sample_weight)
    return _core.reduce_loss(_core.convert(losses), weights, REDUCTIONS[reduction])


def for_each_example(kind: str, y_true: Any, y_pred: Any, **options: Any) -> Tensor:
    return _core.loss(kind, _core.convert(y_true), _core.convert(y_pred), options)
