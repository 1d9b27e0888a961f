"""Models as SavedModels. What is saved are traces, so loading needs none of the classes."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest, saved_model
from tensorbrook._named import describe_named
from tensorbrook._text import printable
from tensorbrook.keras import _symbolic, optimizers
from tensorbrook.keras._layer import Layer, unique
from tensorbrook.keras._model import Model, Path, refuse_other_formats
from tensorbrook.saved_model import LoadedFunction, LoadedObject


def _input_spec(layer: Layer) -> Any:
    """That of its first call, for any size of batch."""

    def relaxed(spec: Any) -> Any:
        if isinstance(spec, tf.TypeSpec):
            with contextlib.suppress(TypeError, ValueError, tf.errors.OpError):
                return spec._unbatch()._batch(None)
        return spec

    is_declared = isinstance(layer, Model) and layer.inputs is not None
    return layer._input_spec if is_declared else nest.map_structure(relaxed, layer._input_spec)


def _function(traces: list[_core.Trace], *parameters: Any) -> LoadedFunction:
    return LoadedFunction(_core.function_module(traces, parameters))


def _call_function(layer: Layer) -> LoadedFunction:
    def call(inputs: Any, training: bool) -> Any:
        return layer(inputs, training=training)

    spec = _input_spec(layer)
    traces = [_symbolic.trace(call, (spec, training), "call") for training in (False, True)]
    return _function(traces, ("inputs", False, ()), ("training", False, (False,)))


def exports_of(layer: Layer) -> dict[str, Any]:
    """The members that Keras 2 gives a saved layer."""
    exports: dict[str, Any] = {}
    if layer._input_spec is not None:
        exports["__call__"] = _call_function(layer)
    if isinstance(layer, Model):
        exports["layers"] = layer.layers
        if _symbolic.trace(layer._penalties, (), "penalties").result():
            total = _symbolic.trace(lambda: tf.add_n(layer._penalties()), (), "penalty")
            exports["regularization_losses"] = [_function([total])]
    return exports | {"variables": layer.weights, "trainable_variables": layer.trainable_weights}


def metadata_of(layer: Layer) -> str:
    metadata: dict[str, Any] = {"name": layer.name, "class_name": type(layer).__name__}
    if isinstance(layer, Model):
        metadata["output_names"] = layer.output_names
        if layer._compile_config is not None and layer.optimizer is not None:
            # A loss or a metric of the user's own cannot be described: they compile again.
            with contextlib.suppress(ValueError, TypeError):
                config = vars(layer._compile_config) | {"optimizer": layer.optimizer}
                described = describe_named(config, "tensorbrook.keras")
                metadata["compile"] = json.loads(json.dumps(described))
    return json.dumps(metadata)


def serving_function(model: Model) -> LoadedFunction:
    """The model's inference, with its inputs and outputs by name."""
    if model._input_spec is None:
        raise ValueError(
            f"the model '{model.name}' cannot be saved before its input is known; call it on data "
            "first, or start it with an Input"
        )
    spec = _input_spec(model)
    leaves = nest.flatten(spec)
    names = [f"input_{i + 1}" for i in range(len(leaves))]
    if isinstance(spec, dict) and len(spec) == len(leaves):
        names = sorted(spec)
    elif model.inputs is not None:
        names = [x.name for x in model.inputs]

    def serve(*inputs: Any) -> Any:
        outputs = model(nest.pack_sequence_as(spec, inputs), training=False)
        flat = nest.flatten(outputs)
        keys = model.output_names or [f"output_{i + 1}" for i in range(len(flat))]
        return outputs if isinstance(outputs, dict) else dict(zip(keys, flat, strict=True))

    trace = _symbolic.trace(serve, leaves, "serve")
    return _function([trace], *((name, False, ()) for name in names))


def save_model(
    model: Model,
    filepath: Path,
    overwrite: bool = True,
    save_format: str | None = None,
    *,
    include_optimizer: bool = True,
    signatures: Any = None,
) -> None:
    """See `Model.save`. Without `overwrite`, an existing path raises FileExistsError."""
    refuse_other_formats(filepath, save_format)
    if not overwrite and os.path.exists(filepath):
        raise FileExistsError(f"'{filepath}' exists")
    optimizer = model.optimizer
    try:
        model.optimizer = optimizer if include_optimizer else None
        saved_model.save(model, filepath, signatures)
    finally:
        model.optimizer = optimizer


def _metadata(saved: LoadedObject) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        if isinstance(metadata := json.loads(saved._saved_metadata), dict):
            return metadata
    return {}


class _Revived(Layer):
    """A layer that calls the traces of a loaded one, and has its variables."""

    def _revive(self, saved: LoadedObject) -> None:
        members = vars(saved)
        self._function = members.get("__call__")
        self._opens_name_scope = False
        self.built = True
        self._saved_weights = list(saved.variables)
        self._frozen = set(map(id, saved.variables)) - set(map(id, saved.trainable_variables))
        for name, member in members.items():
            if isinstance(member, tf.Variable) and not hasattr(type(self), name):
                setattr(self, name, member)
        if self._function is not None and (traces := self._function._native.traces()):
            self._input_spec = traces[0].parameters()[0]

    def _weights(self, seen: set[int]) -> Any:
        within = [pair for layer in self._held(Layer) for pair in layer._weights(seen)]
        frozen = self._frozen | {id(variable) for variable, trained in within if not trained}
        for variable in self._saved_weights:
            yield variable, self._trainable and variable.trainable and id(variable) not in frozen

    @property
    def weights(self) -> list[tf.Variable]:
        return list(self._saved_weights)

    def _prepare(self, inputs: Any) -> Any:
        def cast(x: Any, spec: Any) -> Any:
            is_dense = isinstance(spec, tf.TensorSpec) and spec.dtype.is_numeric
            return tf.cast(x, spec.dtype) if is_dense else x

        specs, values = nest.flatten(self._input_spec), nest.flatten(inputs)
        if self._input_spec is None or len(specs) != len(values):
            return inputs
        return nest.pack_sequence_as(self._input_spec, list(map(cast, values, specs)))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        if self._function is None:
            raise ValueError(f"the layer '{self.name}' was saved without a trace of its own")
        if "training" not in self._function._names:
            return self._function(inputs)
        return self._function(inputs, training=bool(training and self.trainable))


class _RevivedModel(_Revived, Model):
    _output_names: list[str] | None = None

    @property
    def output_names(self) -> list[str] | None:
        return self._output_names


def _revive(saved: LoadedObject, revived: dict[int, Any], is_root: bool = False) -> Any:
    if id(saved) in revived:  # A layer that two models share.
        return revived[id(saved)]
    members, metadata = vars(saved), _metadata(saved)
    numbered = {
        int(k[6:]): v for k, v in members.items() if k[:6] == "layer-" and k[6:].isdecimal()
    }
    children = members.get("layers") or [numbered[key] for key in sorted(numbered)]
    base = _RevivedModel if is_root or children else _Revived
    kind = type(printable(metadata.get("class_name", base.__name__)), (base,), {})
    layer = revived[id(saved)] = kind(name=printable(metadata.get("name") or "") or None)
    layer._layers = [
        _revive(child, revived) for child in unique(children) if isinstance(child, LoadedObject)
    ]
    layer._revive(saved)
    layer._output_names = metadata.get("output_names")
    layer.add_loss([f for f in members.get("regularization_losses", ()) if is_root and callable(f)])
    return layer


def load_model(filepath: Path, custom_objects: Any = None, compile: bool = True) -> Model:
    """Loads a SavedModel that has `__call__`, as those of `Model.save` and of Keras 2 do.

    The model runs the saved traces, so `custom_objects` are never needed. It has the weights and
    can be trained and saved again. With `compile` it has the saved optimizer, with its state, and
    the loss and metrics, unless one of them was of a class or a function of the user's own.
    """
    refuse_other_formats(filepath)
    saved = saved_model.load(filepath)
    if "__call__" not in vars(saved):
        raise ValueError(f"the SavedModel '{filepath}' is not callable; use tf.saved_model.load")
    model: Model = _revive(saved, {}, is_root=True)
    if compile and (config := _metadata(saved).get("compile")):
        model.compile(**config | {"optimizer": optimizers.get(config["optimizer"])})
        model.optimizer.build(model.trainable_variables)
        state = vars(vars(saved).get("optimizer", LoadedObject()))
        for name, variable in model.optimizer._state().items():
            if name in state and state[name].shape == variable.shape:
                variable.assign(state[name])
    return model
