"""Layers that can be trained, evaluated and saved."""

from __future__ import annotations

import os
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest, train
from tensorbrook._trackable import Trackable
from tensorbrook._variable import Variable
from tensorbrook.autograph._conversion import convert
from tensorbrook.keras import _batches, _symbolic, metrics, optimizers
from tensorbrook.keras._batches import Batches, unpack
from tensorbrook.keras._compiled import CompiledLoss, CompiledMetrics
from tensorbrook.keras._layer import Layer, unique
from tensorbrook.keras._progress import CallbackList
from tensorbrook.keras._summary import summarize
from tensorbrook.keras.callbacks import Callback, History

Path = str | os.PathLike[str]


def refuse_other_formats(path: Path, save_format: str | None = None) -> None:
    if os.fspath(path).endswith((".keras", ".h5", ".hdf5")) or save_format not in (None, "tf"):
        raise ValueError(
            f"Tensorbrook reads and writes only SavedModels and checkpoints, not '{path}' in the "
            ".keras or .h5 format. Give a path without that ending. To bring a model over, load it "
            "in Keras and export a SavedModel: model.export('folder'), or in Keras 2 "
            "model.save('folder')."
        )


def _to_python(logs: Mapping[str, Any], order: list[str]) -> dict[str, Any]:
    """A traced function sorts the keys, so those in `order` are put first again."""
    values = {key: _core.convert(logs[key]) for key in (*order, *logs) if key in logs}
    return {key: float(x) if x.shape.rank == 0 else x.numpy() for key, x in values.items()}


class Model(Layer):
    """A layer with `fit`, `evaluate`, `predict` and `save`.

    Either subclass it and define `call`, or make one with `Model(inputs, outputs)` from `Input`s
    and what layers and ops have made of them.
    """

    _spans_ranks: bool

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        is_functional = cls is Model and _has_ends(args, kwargs)
        model = super().__new__(tf.keras._functional.Functional if is_functional else cls)
        strategy = tf.distribute.get_strategy()._native
        vars(model)["_spans_ranks"] = strategy.num_replicas > strategy.num_local_replicas
        return model

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if _has_ends(args, kwargs):  # A subclass that joins layers in its constructor.
            functional: Any = tf.keras._functional.Functional
            own = type(self)
            self.__class__ = type(own.__name__, (own, functional), {"__module__": own.__module__})
            functional.__init__(self, *args, **kwargs)
            return
        super().__init__(*args, **kwargs)
        self.inputs: list[Any] | None = None
        self.outputs: list[Any] | None = None
        self.optimizer: Any = None
        self.history: History | None = None
        self.stop_training = False
        self.run_eagerly = False
        self._compile_config: types.SimpleNamespace | None = None
        self._steps_by_kind: dict[Any, Any] = {}

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define `call`")

    def build(self, input_shape: Any) -> None:
        """Makes the weights by tracing a call. A subclass's own `build` may call this or not."""
        if not self.built and tf.keras._layer._CALLS.outermost is None:
            self.built = True
            self.compute_output_shape(input_shape)

    def _build_for(self, inputs: Any, args: Any, kwargs: dict[str, Any]) -> None:
        if type(self).build.__module__.partition(".")[0] != "tensorbrook":
            super()._build_for(inputs, args, kwargs)

    @property
    def layers(self) -> list[Layer]:
        """Those that it holds directly."""
        return [layer for layer in self._held(Layer) if not isinstance(layer, metrics.Metric)]

    def get_layer(self, name: str | None = None, index: int | None = None) -> Layer:
        """Raises ValueError if there is no such layer."""
        for position, layer in enumerate(self.layers):
            if layer.name == name or index in (position, position - len(self.layers)):
                return layer
        names = [layer.name for layer in self.layers]
        raise ValueError(f"No such layer: {index if name is None else name}; there are {names}")

    @property
    def output_names(self) -> list[str] | None:
        if self.outputs is None:
            return None
        names = [x.name for x in self.outputs]
        return [f"{n}_{names[:i].count(n)}" if n in names[:i] else n for i, n in enumerate(names)]

    def _weights(self, seen: set[int]) -> Iterator[tuple[Variable, bool]]:
        own = set(map(id, self._held(Variable)))
        return iter(sorted(super()._weights(seen), key=lambda pair: id(pair[0]) in own))

    @property
    def weights(self) -> list[Variable]:
        """Those of each layer in turn, then its own."""
        children = (v for child in self._held(Trackable) for v in getattr(child, "variables", ()))
        return unique([*children, *self._held(Variable)])

    def summary(self, *, print_fn: Callable[[str], Any] | None = None) -> None:
        """Prints a table of the layers, with the shapes of their outputs and their sizes."""
        for line in summarize(self):
            (print_fn or print)(line)

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool | None = None,
        *,
        jit_compile: bool | None = None,
    ) -> None:
        """Sets what `fit` and `evaluate` use. Each may be given by name.

        With several outputs, a list or a dict by their names has an item for each.
        """
        self.optimizer = optimizers.get(optimizer)
        self.loss, self.run_eagerly = loss, bool(run_eagerly)
        self.compiled_loss = CompiledLoss(loss, loss_weights, self.output_names)
        self.compiled_metrics = CompiledMetrics(metrics, weighted_metrics, self.output_names)
        self._steps_by_kind = {}
        self._compile_config = types.SimpleNamespace(
            loss=loss, metrics=metrics, loss_weights=loss_weights, weighted_metrics=weighted_metrics
        )

    @property
    def metrics(self) -> list[Any]:
        """Those of `compile`, after the means of the losses, then those that its layers hold."""
        compiled = []
        if self._compile_config is not None:
            compiled = self.compiled_loss.metrics + self.compiled_metrics.metrics
        return unique(compiled + [x for x in self._all_layers() if isinstance(x, metrics.Metric)])

    @property
    def metrics_names(self) -> list[str]:
        return [metric.name for metric in self.metrics]

    def reset_metrics(self) -> None:
        for metric in self.metrics:
            metric.reset_state()

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None
    ) -> Any:
        """The loss of `compile` plus `losses`."""
        return self.compiled_loss(y, y_pred, sample_weight, self.losses)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any) -> dict[str, Any]:
        """Updates the metrics of `compile`, and gives the results of all by name."""
        self.compiled_metrics.update_state(y, y_pred, sample_weight)
        return {metric.name: metric.result() for metric in self.metrics}

    def train_step(self, data: Any) -> Any:
        """One update, which gives the logs. A subclass may replace it."""
        x, y, sample_weight = unpack(data)
        with tf.GradientTape() as tape:
            y_pred = self(x, training=True)
            loss = convert(self.compute_loss)(x, y, y_pred, sample_weight)
        if variables := self.trainable_variables:
            self.optimizer.apply_gradients(
                zip(tape.gradient(loss, variables), variables, strict=True)
            )
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Any) -> Any:
        """One batch of `evaluate`, which gives the logs."""
        x, y, sample_weight = unpack(data)
        y_pred = self(x, training=False)
        convert(self.compute_loss)(x, y, y_pred, sample_weight)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def predict_step(self, data: Any) -> Any:
        """One batch of `predict`."""
        return self(unpack(data)[0], training=False)

    def _step(self, kind: str, spec: Any = None) -> Callable[[Any], Any]:
        """The method for `kind`, traced once for all batches of `spec`."""
        if kind != "predict" and self._compile_config is None:
            raise RuntimeError("You must compile your model before training or testing it")
        if kind == "train" and self._spans_ranks:
            raise NotImplementedError(
                "`fit` and `train_on_batch` do not train across MPI ranks; write a loop around "
                "`strategy.run`, as in docs/distributed.md"
            )
        method: Callable[[Any], Any] = getattr(self, kind + "_step")
        if self.run_eagerly:
            return method
        key = kind, len(self.layers), tf._optional._ElementSpec(spec)
        if key not in self._steps_by_kind:
            has_signature = all(isinstance(x, tf.TypeSpec) for x in nest.flatten(spec))
            function = tf.function(method, [spec] if has_signature else None)
            self._steps_by_kind[key] = function.__call__  # As a method, it is not exported.
        step: Callable[[Any], Any] = self._steps_by_kind[key]
        return step

    def _pass(self, kind: str, batches: Batches, callbacks: CallbackList) -> Iterator[Any]:
        step = self._step(kind, batches.spec)
        order: list[str] = []
        for index, batch in enumerate(batches):
            callbacks.tell(f"on_{kind}_batch_begin", index, {})
            result = step(batch)
            order = self.metrics_names if index == 0 else order
            logs = {"outputs": result} if kind == "predict" else _to_python(result, order)
            callbacks.tell(f"on_{kind}_batch_end", index, logs)
            yield result if kind == "predict" else logs
            if kind == "train" and self.stop_training:
                return

    def _last_logs(self, kind: str, batches: Batches, callbacks: CallbackList) -> dict[str, Any]:
        self.reset_metrics()
        last = None
        for last in self._pass(kind, batches, callbacks):  # noqa: B007
            pass
        if last is None:
            raise ValueError("the data has no batches, or has run out; repeat it for more steps")
        return dict(last)

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Any = "auto",
        callbacks: Iterable[Callback] | None = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Mapping[int, float] | None = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: int = 1,
    ) -> History:
        """Trains up to epoch number `epochs`, and returns the logs of each.

        `x` and `y` are arrays, tensors, batchable values or structures of them, which are cut into
        batches of 32 by default; or `x` is a dataset or a generator of (x, y) batches. `verbose` is
        0 for silence, 1 for a progress bar and 2 for a line for each epoch.
        """
        data = x, y, sample_weight
        if validation_split and validation_data is None:
            data, validation_data = _batches.split_off(data, validation_split)
        batches = Batches(data, batch_size, steps_per_epoch, shuffle, class_weight)
        history = self.history = History()
        told = CallbackList([*(callbacks or ()), history], self, verbose, batches.steps, epochs)
        self.stop_training = False
        logs: dict[str, Any] = {}
        told.tell("on_train_begin", logs)
        for epoch in range(initial_epoch, epochs):
            told.tell("on_epoch_begin", epoch, {})
            logs = self._last_logs("train", batches, told)
            if validation_data is not None and (epoch + 1) % validation_freq == 0:
                held_out = (
                    tuple(validation_data) if isinstance(validation_data, list) else validation_data
                )
                size = validation_batch_size or batch_size
                checked = self._test(Batches(unpack(held_out), size, validation_steps), told)
                logs |= {"val_" + key: value for key, value in checked.items()}
            told.tell("on_epoch_end", epoch, logs)
            if self.stop_training:
                break
        told.tell("on_train_end", logs)
        return history

    def _test(self, batches: Batches, callbacks: CallbackList) -> dict[str, Any]:
        callbacks.tell("on_test_begin", {})
        logs = self._last_logs("test", batches, callbacks)
        callbacks.tell("on_test_end", logs)
        return logs

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Iterable[Callback] | None = None,
        *,
        return_dict: bool = False,
    ) -> Any:
        """The loss over data as `fit` takes it; with metrics, a list of the loss and those."""
        batches = Batches((x, y, sample_weight), batch_size, steps)
        logs = self._test(batches, CallbackList(callbacks or (), self, verbose, batches.steps))
        return self._report(logs, return_dict)

    @staticmethod
    def _report(logs: dict[str, Any], as_dict: bool) -> Any:
        values = list(logs.values())
        return logs if as_dict else values[0] if len(values) == 1 else values

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Iterable[Callback] | None = None,
    ) -> Any:
        """The outputs for all of `x`, computed in batches: NumPy arrays, or composite values."""
        batches = Batches((x, None, None), batch_size, steps)
        told = CallbackList(callbacks or (), self, verbose, batches.steps)
        told.tell("on_predict_begin", {})
        results = list(self._pass("predict", batches, told))
        told.tell("on_predict_end", {})
        if not results:
            raise ValueError("the data has no batches")
        return nest.map_structure(_batches.join, *results)

    def _on_batch(self, kind: str, data: tuple[Any, ...], return_dict: bool) -> Any:
        step = self._step(kind)
        self.reset_metrics()
        logs = step(_batches.as_tensors(data))
        return self._report(_to_python(logs, self.metrics_names), return_dict)

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, *, return_dict: bool = False
    ) -> Any:
        """Makes one update, and returns what `evaluate` would have before it."""
        return self._on_batch("train", (x, y, sample_weight), return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, *, return_dict: bool = False
    ) -> Any:
        """`evaluate` for one batch."""
        return self._on_batch("test", (x, y, sample_weight), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        """`predict` for one batch."""
        return nest.map_structure(_batches.join, self._step("predict")(_batches.as_tensors((x,))))

    def save(
        self,
        filepath: Path,
        overwrite: bool = True,
        save_format: str | None = None,
        include_optimizer: bool = True,
        signatures: Any = None,
    ) -> None:
        """Writes a SavedModel, for `load_model`, `tf.saved_model.load` and serving."""
        tf.keras.models.save_model(
            self,
            filepath,
            overwrite,
            save_format,
            include_optimizer=include_optimizer,
            signatures=signatures,
        )

    def export(self, filepath: Path) -> None:
        """The same without the optimizer."""
        self.save(filepath, include_optimizer=False)

    def _serving_function(self) -> Any:
        return tf.keras._saving.serving_function(self)

    def save_weights(self, filepath: Path, *, save_format: str | None = None) -> None:
        """Writes a checkpoint of its variables and its optimizer's, with that prefix."""
        refuse_other_formats(filepath, save_format)
        train.write_variables(self, filepath, keep=0)

    def load_weights(self, filepath: Path) -> train.RestoreStatus:
        """Restores from a checkpoint or a SavedModel; what is not built yet, when it is built."""
        refuse_other_formats(filepath)
        return train.read_variables(self, filepath).assert_nontrivial_match()


def _has_ends(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return "outputs" in kwargs or (len(args) >= 2 and bool(_symbolic.stand_ins(args[0])))
