"""The losses and metrics of `Model.compile`, matched with a model's outputs."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._losses import reduce_losses
from tensorbrook.autograph._conversion import convert
from tensorbrook.keras import losses, metrics
from tensorbrook.keras._layer import mask_of


class _PerOutput:
    def __init__(self, output_names: list[str] | None) -> None:
        self._output_names = output_names

    def _names(self, y_pred: Any) -> list[str]:
        count = len(nest.flatten(y_pred))
        if isinstance(y_pred, dict) and len(y_pred) == count:
            return sorted(y_pred)
        return self._output_names or [f"output_{i + 1}" for i in range(count)]

    @staticmethod
    def _spread(given: Any, names: list[str]) -> list[Any]:
        """One item for each output, from a dict by name, a list, or one item for all."""
        if isinstance(given, dict) and "class_name" not in given:
            if unknown := sorted(given.keys() - names):
                raise ValueError(f"the model has no outputs {unknown}, only {names}")
            return [given.get(name) for name in names]
        if not isinstance(given, (list, tuple)):
            return [given] * len(names)
        if len(given) != len(names):
            raise ValueError(f"expected one item for each of the outputs {names}, got {len(given)}")
        return list(given)

    def _examples(self, y_true: Any, y_pred: Any, sample_weight: Any) -> list[tuple[Any, ...]]:
        """(labels, predictions, weights, mask) for each output."""
        names = self._names(y_pred)
        columns = (
            self._spread(y_true, names),
            nest.flatten(y_pred),
            self._spread(sample_weight, names),
        )
        rows = []
        for labels, y, weights in zip(*columns, strict=True):
            if isinstance(labels, tf.Tensor) and isinstance(y, tf.Tensor):
                if labels.dtype.is_floating and y.dtype.is_floating:
                    labels = tf.cast(labels, y.dtype)
                if labels.shape.rank == 1 and y.shape.rank == 2:
                    labels = labels[:, None]
            rows.append((labels, y, weights, mask_of(y)))
        return rows


def _masked(weights: Any, mask: Any) -> Any:
    if mask is None:
        return weights
    return reduce_losses(tf.cast(mask, tf.float32), weights, "none")


class CompiledLoss(_PerOutput):
    """The weighted sum of the outputs' losses. It keeps the means for the logs."""

    def __init__(self, loss: Any, loss_weights: Any, output_names: list[str] | None) -> None:
        super().__init__(output_names)
        self._loss, self._loss_weights = loss, loss_weights
        self._means = {"loss": metrics.Mean("loss")}

    @property
    def metrics(self) -> list[Any]:
        return list(self._means.values())

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, regularization_losses: Any = None
    ) -> Any:
        names = self._names(y_pred)
        functions = map(losses.get, self._spread(self._loss, names))
        factors = self._spread(self._loss_weights, names)
        first = nest.flatten(y_pred, expand_composites=True)[0]
        count = tf.shape(first)[0] if first.shape.rank != 0 else 1
        terms = []
        examples = self._examples(y_true, y_pred, sample_weight)
        for name, function, factor, example in zip(
            names, functions, factors, examples, strict=True
        ):
            if function is None or example[0] is None:
                continue
            term = self._reduced(function, *example)
            if len(names) > 1:
                self._mean(f"{name}_loss").update_state(term, count)
            terms.append(term if factor is None else term * factor)
        terms += regularization_losses or []
        if not terms:
            raise ValueError("No loss found: give `compile` a loss, and `fit` the labels for it")
        total = tf.add_n([tf.cast(tf.reduce_sum(term), terms[0].dtype) for term in terms])
        self._means["loss"].update_state(total, count)
        return total

    def _mean(self, name: str) -> Any:
        if name not in self._means:
            with _core.init_scope():
                self._means[name] = metrics.Mean(name)
        return self._means[name]

    @staticmethod
    def _reduced(function: Any, labels: Any, y: Any, weights: Any, mask: Any) -> Any:
        is_loss = isinstance(function, losses.Loss)
        weights = _masked(weights, mask)
        if mask is not None and (not is_loss or function.reduction not in ("sum", "none")):
            weights = tf.math.divide_no_nan(weights, tf.reduce_mean(tf.cast(mask, tf.float32)))
        if is_loss:
            return function(labels, y, weights)
        return reduce_losses(convert(function)(labels, y), weights, "auto")


def _accuracy_for(labels: Any, y: Any) -> Any:
    if y.shape[-1] == 1:
        return metrics.binary_accuracy
    is_sparse = labels.shape.rank < y.shape.rank or labels.shape[-1] == 1
    return metrics.sparse_categorical_accuracy if is_sparse else metrics.categorical_accuracy


def _as_metric(given: Any, labels: Any, y: Any) -> Any:
    found = _accuracy_for(labels, y) if given in ("accuracy", "acc") else metrics.get(given)
    if isinstance(found, metrics.Metric):
        return found
    name = given if isinstance(given, str) else getattr(found, "name", None) or found.__name__
    return metrics.MeanMetricWrapper(found, "lambda" if name == "<lambda>" else name)


class CompiledMetrics(_PerOutput):
    """The metrics of each output, which are made at the first update."""

    def __init__(self, plain: Any, weighted: Any, output_names: list[str] | None) -> None:
        super().__init__(output_names)
        self._given = plain, weighted
        self._made: list[tuple[Any, int, bool]] | None = None  # With its output, and if weighted.

    @property
    def metrics(self) -> list[Any]:
        return [metric for metric, _, _ in self._made or ()]

    def _make(self, names: list[str], examples: list[tuple[Any, ...]]) -> None:
        self._made = []
        for is_weighted, given in enumerate(self._given):
            is_flat = isinstance(given, (list, tuple)) and not any(
                isinstance(x, list) for x in given
            )
            lists = [given] * len(names) if is_flat else self._spread(given, names)
            for output, chosen in enumerate(lists):
                for one in chosen if isinstance(chosen, (list, tuple)) else filter(None, [chosen]):
                    metric = _as_metric(one, *examples[output][:2])
                    if is_flat and len(names) > 1 and metric is one:
                        metric = type(one).from_config(one.get_config())
                    name = f"{names[output]}_{metric.name}" if len(names) > 1 else metric.name
                    is_taken = any(other.name == name for other in self.metrics)
                    metric._name = "weighted_" + name if is_weighted and is_taken else name
                    self._made.append((metric, output, bool(is_weighted)))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        examples = self._examples(y_true, y_pred, sample_weight)
        if self._made is None:
            with _core.init_scope():
                self._make(self._names(y_pred), examples)
        for metric, output, is_weighted in self._made or ():
            labels, y, weights, mask = examples[output]
            weights = _masked(weights if is_weighted else None, mask)
            convert(metric.update_state)(labels, y, sample_weight=weights)
