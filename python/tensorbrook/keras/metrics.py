"""Measures that add up over batches."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._losses import for_each_example, reduce_losses
from tensorbrook._missing import explain_missing_names
from tensorbrook._module import snake_case
from tensorbrook._named import find_named
from tensorbrook._tensor import Tensor
from tensorbrook.keras._layer import Layer
from tensorbrook.keras.losses import (
    binary_crossentropy,
    categorical_crossentropy,
    mean_absolute_error,
    mean_squared_error,
    sparse_categorical_crossentropy,
)

mse, mae = mean_squared_error, mean_absolute_error


def _matches(y_true: Any, y_pred: Tensor) -> Tensor:
    labels = tf.cast(y_true, y_pred.dtype)
    if labels.shape.rank is not None and y_pred.shape.rank == labels.shape.rank + 1:
        labels = labels[..., None]
    return tf.cast(tf.equal(labels, y_pred), tf.float32)


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Tensor:
    """The share of elements along the last axis that are on their label's side of `threshold`."""
    guesses = tf.cast(_core.convert(y_pred) > threshold, tf.float32)
    return tf.reduce_mean(_matches(y_true, guesses), -1)


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """1 where the highest score is at the label's index, and 0 elsewhere."""
    return for_each_example("sparse_categorical_accuracy", y_true, y_pred)


def categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """The same for one-hot labels."""
    return sparse_categorical_accuracy(tf.argmax(y_true, -1), y_pred)


class Metric(Layer):
    """State in variables from `add_weight`, which `update_state` changes and `result` reads."""

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name=name or snake_case(type(self).__name__), dtype=dtype)

    def add_weight(self, name: Any = None, shape: Any = (), **options: Any) -> Any:  # type: ignore[override]
        """A variable that is not trained, by default a scalar zero."""
        variable = super().add_weight(
            name, shape, **{"initializer": "zeros", **options}, trainable=False
        )
        variable._aggregate(tf.VariableAggregation.SUM)
        return variable

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define update_state")

    def result(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define result")

    def reset_state(self) -> None:
        """Sets all its variables to zero."""
        for variable in self.variables:
            variable.assign(tf.zeros_like(variable))

    def reset_states(self) -> None:
        self.reset_state()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self.update_state(*args, **kwargs)
        return self.result()


class Sum(Metric):
    """The weighted sum of the values so far."""

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.total = self.add_weight("total")

    def _add(self, variable: Any, values: Any, sample_weight: Any) -> None:
        variable.assign_add(reduce_losses(tf.cast(values, self.dtype), sample_weight, "sum"))

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        self._add(self.total, values, sample_weight)

    def result(self) -> Any:
        return self.total.read_value()


class Mean(Sum):
    """The weighted mean of the values so far; zero before the first."""

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(name, dtype)
        self.count = self.add_weight("count")

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        self._add(self.total, values, sample_weight)
        self._add(self.count, tf.ones_like(values), sample_weight)

    def result(self) -> Any:
        return tf.math.divide_no_nan(self.total, self.count)


class MeanMetricWrapper(Mean):
    """The mean of `fn(y_true, y_pred, **kwargs)`."""

    def __init__(
        self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(name, dtype)
        self._function, self._options = fn, kwargs

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        super().update_state(self._function(y_true, y_pred, **self._options), sample_weight)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "dtype": self.dtype, **self._options}


class _OfFunction(MeanMetricWrapper):
    _own: Callable[..., Any]

    def __init__(self, name: str | None = None, dtype: Any = None, **options: Any) -> None:
        super().__init__(type(self)._own, name, dtype, **options)


class Accuracy(_OfFunction):
    """How often a prediction equals its label."""

    _own = staticmethod(lambda y_true, y_pred: _matches(y_true, _core.convert(y_pred)))


class BinaryAccuracy(_OfFunction):
    """See `binary_accuracy`."""

    _own = binary_accuracy


class CategoricalAccuracy(_OfFunction):
    """See `categorical_accuracy`."""

    _own = categorical_accuracy


class SparseCategoricalAccuracy(_OfFunction):
    """See `sparse_categorical_accuracy`."""

    _own = sparse_categorical_accuracy


class MeanAbsoluteError(_OfFunction):
    """See `losses.mean_absolute_error`."""

    _own = mean_absolute_error


class MeanSquaredError(_OfFunction):
    """See `losses.mean_squared_error`."""

    _own = mean_squared_error


class RootMeanSquaredError(MeanSquaredError):
    """The root of the mean squared error."""

    def result(self) -> Any:
        return tf.sqrt(super().result())


class BinaryCrossentropy(_OfFunction):
    """See `losses.binary_crossentropy`."""

    _own = binary_crossentropy


class CategoricalCrossentropy(_OfFunction):
    """See `losses.categorical_crossentropy`."""

    _own = categorical_crossentropy


class SparseCategoricalCrossentropy(_OfFunction):
    """See `losses.sparse_categorical_crossentropy`."""

    _own = sparse_categorical_crossentropy


def get(identifier: Any) -> Any:
    """The metric that a name, a class or a callable stands for."""
    return find_named(identifier, __name__)


explain_missing_names(__name__)
