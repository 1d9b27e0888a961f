"""Losses. A function gives one number for each example, and a class also reduces them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorbrook._losses import REDUCTIONS, for_each_example, reduce_losses
from tensorbrook._missing import explain_missing_names
from tensorbrook._module import snake_case
from tensorbrook._named import Configured, find_named
from tensorbrook._tensor import Tensor


class Reduction:
    """What a loss does with the weighted losses of the examples."""

    AUTO = "auto"
    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """Over the last axis."""
    return for_each_example("mean_squared_error", y_true, y_pred)


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    """Over the last axis."""
    return for_each_example("mean_absolute_error", y_true, y_pred)


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Tensor:
    """Half the square of an error up to `delta`, and a straight line beyond."""
    return for_each_example("huber", y_true, y_pred, delta=delta)


def hinge(y_true: Any, y_pred: Any) -> Tensor:
    """`max(1 - y_true * y_pred, 0)`, for labels of 1 and either -1 or 0."""
    return for_each_example("hinge", y_true, y_pred)


def kl_divergence(y_true: Any, y_pred: Any) -> Tensor:
    """Between distributions over the last axis."""
    return for_each_example("kl_divergence", y_true, y_pred)


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0
) -> Tensor:
    """Each element is a yes-or-no question of its own."""
    options = {"from_logits": from_logits, "label_smoothing": label_smoothing}
    return for_each_example("binary_crossentropy", y_true, y_pred, **options)


def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0
) -> Tensor:
    """The labels are distributions over the last axis."""
    options = {"from_logits": from_logits, "label_smoothing": label_smoothing}
    return for_each_example("categorical_crossentropy", y_true, y_pred, **options)


def sparse_categorical_crossentropy(y_true: Any, y_pred: Any, from_logits: bool = False) -> Tensor:
    """The labels are indices along the last axis."""
    kind = "sparse_categorical_crossentropy"
    return for_each_example(kind, y_true, y_pred, from_logits=from_logits)


mse = MSE = mean_squared_error
mae = MAE = mean_absolute_error
kld = KLD = kl_divergence


class Loss(Configured):
    """Weights and reduces what `call(y_true, y_pred)` gives for each example."""

    def __init__(self, reduction: str = Reduction.AUTO, name: str | None = None) -> None:
        if reduction not in REDUCTIONS:
            raise ValueError(f"the reduction must be one of {list(REDUCTIONS)}, not {reduction!r}")
        self.reduction, self.name = reduction, name or snake_case(type(self).__name__)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define call(y_true, y_pred)")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        return reduce_losses(self.call(y_true, y_pred), sample_weight, self.reduction)


class _OfFunction(Loss):
    """Passes its options to one of the functions."""

    _function: Callable[..., Tensor]

    def call(self, y_true: Any, y_pred: Any) -> Any:
        options = {k: v for k, v in vars(self).items() if k not in ("reduction", "name")}
        return type(self)._function(y_true, y_pred, **options)


class MeanSquaredError(_OfFunction):
    """See `mean_squared_error`."""

    _function = mean_squared_error


class MeanAbsoluteError(_OfFunction):
    """See `mean_absolute_error`."""

    _function = mean_absolute_error


class Hinge(_OfFunction):
    """See `hinge`."""

    _function = hinge


class KLDivergence(_OfFunction):
    """See `kl_divergence`."""

    _function = kl_divergence


class Huber(_OfFunction):
    """See `huber`."""

    _function = huber

    def __init__(
        self, delta: float = 1.0, reduction: str = "auto", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.delta = delta


class SparseCategoricalCrossentropy(_OfFunction):
    """See `sparse_categorical_crossentropy`."""

    _function = sparse_categorical_crossentropy

    def __init__(
        self, from_logits: bool = False, *, reduction: str = "auto", name: str | None = None
    ) -> None:
        super().__init__(reduction, name)
        self.from_logits = from_logits


class _Smoothed(_OfFunction):
    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        *,
        reduction: str = "auto",
        name: str | None = None,
    ) -> None:
        super().__init__(reduction, name)
        self.from_logits, self.label_smoothing = from_logits, label_smoothing


class BinaryCrossentropy(_Smoothed):
    """See `binary_crossentropy`."""

    _function = binary_crossentropy


class CategoricalCrossentropy(_Smoothed):
    """See `categorical_crossentropy`."""

    _function = categorical_crossentropy


def get(identifier: Any) -> Any:
    """The loss that a name, a class or a callable stands for; None for None."""
    return find_named(identifier, __name__)


explain_missing_names(__name__)
