"""Models that are made by joining layers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tensorbrook import _core, nest
from tensorbrook._trackable import notice_change
from tensorbrook._type_spec import TensorSpec
from tensorbrook.keras import _symbolic
from tensorbrook.keras._layer import Layer, unique
from tensorbrook.keras._model import Model
from tensorbrook.keras._symbolic import KerasTensor, Node
from tensorbrook.keras.layers import Input, InputLayer


def _nodes_between(inputs: list[KerasTensor], outputs: list[KerasTensor]) -> list[Node]:
    """In the order in which a depth-first walk back from the outputs meets them."""
    given = set(map(id, inputs))
    found: dict[Node, None] = {}
    pending = outputs[::-1]
    while pending:
        node = (x := pending.pop())._node
        if id(x) not in given and isinstance(node.layer, InputLayer):
            raise ValueError(f"Graph disconnected: the outputs need '{x.name}', which is no input")
        if node not in found and (id(x) not in given or isinstance(node.layer, InputLayer)):
            found[node] = None
            pending += node.inputs[::-1]
    return list(found)


def _layers_of(nodes: list[Node]) -> list[Layer]:
    """In the order of Keras, which its weights follow: the furthest from the outputs first."""
    depths = dict.fromkeys(nodes, 0)
    layer_depths: dict[int, int] = {}
    for node in sorted(nodes, key=lambda node: -node.number):
        depth = layer_depths[id(node.layer)] = max(
            depths[node], layer_depths.get(id(node.layer), 0)
        )
        for x in node.inputs:
            if x._node in depths and x._node is not node:
                depths[x._node] = max(depths[x._node], depth + 1)
    return sorted(unique(node.layer for node in nodes), key=lambda layer: -layer_depths[id(layer)])


def _conform(x: Any, stand_in: KerasTensor, model: str) -> Any:
    spec = stand_in.type_spec
    if isinstance(spec, TensorSpec):
        x = _core.convert(x)
        if x.dtype != spec.dtype and x.dtype.is_numeric and spec.dtype.is_numeric:
            x = _core.compound("cast", x, spec.dtype.as_datatype_enum)
        if x.shape.rank and x.shape.rank + 1 == spec.shape.rank and spec.shape[-1] == 1:
            x = x[..., None]
        fits = spec.shape[1:].is_compatible_with(x.shape[1:]) if spec.shape.rank else True
    else:
        fits = type(x) is spec.value_type or spec.is_compatible_with(x)
    if not fits:
        raise ValueError(
            f"the input '{stand_in.name}' of the model '{model}' is incompatible with "
            f"{_symbolic.spec_of(x)}: it expects {spec}"
        )
    return x


class _Joined(Model):
    """A model whose layers are a list, and whose inputs and outputs may be known."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._layers: list[Layer] = []
        self._ends: tuple[Any, Any] | None = None

    def _set_ends(self, inputs: Any, outputs: Any) -> None:
        self._ends = inputs, outputs
        self.inputs, self.outputs = nest.flatten(inputs), nest.flatten(outputs)
        self._input_spec = _symbolic.spec_of(inputs)
        self.built = True

    @property
    def input(self) -> Any:
        return super().input if self._ends is None else self._ends[0]

    @property
    def output(self) -> Any:
        return super().output if self._ends is None else self._ends[1]

    def _prepare(self, inputs: Any) -> Any:
        if self.inputs is None or self._ends is None:
            return super()._prepare(inputs)
        wanted = self._ends[0]
        if isinstance(inputs, dict) and not isinstance(wanted, dict):
            values = [inputs[x.name] for x in self.inputs if x.name in inputs]
        elif isinstance(inputs, dict):
            values = nest.flatten({key: inputs[key] for key in wanted if key in inputs})
        else:
            values = nest.flatten(inputs)
            if len(self.inputs) == 1 and len(values) > 1 and isinstance(values[0], (int, float)):
                values = [inputs]
        if len(values) != len(self.inputs):
            names = [x.name for x in self.inputs]
            raise ValueError(
                f"the model '{self.name}' expects the inputs {names}, got {len(values)}"
            )
        pairs = zip(values, self.inputs, strict=True)
        return nest.pack_sequence_as(wanted, [_conform(x, own, self.name) for x, own in pairs])

    def _members(self) -> dict[str, Any]:
        members = super()._members()
        weighted = (layer for layer in members.pop("_layers") if layer.weights)
        named = {f"layer_with_weights-{i}": layer for i, layer in enumerate(weighted)}
        return named | {f"layer-{i}": layer for i, layer in enumerate(self._layers)} | members


class Functional(_Joined):
    """What `Model(inputs, outputs)` makes: the calls of layers that lead from those to these."""

    def __init__(self, inputs: Any, outputs: Any, name: str | None = None, **kwargs: Any) -> None:
        is_plain = type(self) is Functional
        super().__init__(name=name or (self._default_name("model") if is_plain else None), **kwargs)
        for x in nest.flatten((inputs, outputs)):
            if not isinstance(x, KerasTensor):
                raise ValueError(f"the inputs and outputs of a model must come from Input: {x!r}")
        is_single = [isinstance(x, list) and len(x) == 1 for x in (inputs, outputs)]
        self._set_ends(
            inputs[0] if is_single[0] else inputs, outputs[0] if is_single[1] else outputs
        )
        nodes = _nodes_between(nest.flatten(inputs), nest.flatten(outputs))
        self._layers = _layers_of(nodes)
        names = [layer.name for layer in self._layers]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"the names of a model's layers must be unique: {sorted(repeated)}")
        calls = (node for node in nodes if not isinstance(node.layer, InputLayer))
        self._steps = sorted(calls, key=lambda node: node.number)

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        values = dict(zip(map(id, self.inputs or ()), nest.flatten(inputs), strict=True))
        for node in self._steps:
            args, kwargs = _symbolic.substitute((node.args, node.kwargs), lambda x: values[id(x)])
            results = nest.flatten(node.layer(*args, **kwargs))
            for stand_in, result in zip(nest.flatten(node.outputs), results, strict=True):
                values.setdefault(id(stand_in), result)
        return _symbolic.substitute(self.output, lambda x: values[id(x)])


class Sequential(_Joined):
    """Layers that each take the output of the one before. The first may be an `Input`."""

    def __init__(self, layers: Iterable[Any] | None = None, name: str | None = None) -> None:
        super().__init__(name=name)
        for layer in [layers] if isinstance(layers, Layer) else layers or ():
            self.add(layer)

    def add(self, layer: Any) -> None:
        """Appends a layer, and builds it if the input is known."""
        if isinstance(layer, (KerasTensor, InputLayer)) and not self._layers:
            start = layer.output if isinstance(layer, InputLayer) else layer
            self._set_ends(start, start)
            return
        if not isinstance(layer, Layer):
            raise TypeError(f"a Sequential takes layers, after at most one Input, not {layer!r}")
        if any(other.name == layer.name and other is not layer for other in self._layers):
            raise ValueError(f"the names of a model's layers must be unique: '{layer.name}'")
        if not self._layers and self._ends is None and layer._batch_input_shape is not None:
            shape, name = layer._batch_input_shape, layer.name + "_input"
            self.add(Input(batch_shape=shape, dtype=layer.dtype, name=name))
        if self._ends is not None:
            self._set_ends(self.input, layer(self.output))
        self._layers.append(layer)
        self.built = self._ends is not None
        notice_change(self)

    def pop(self) -> None:
        """Removes the last layer."""
        if not self._layers:
            raise TypeError("There are no layers in the model")
        self._layers.pop()
        if self._ends is not None:
            self._set_ends(self.input, self.output._node.args[0])

    def build(self, input_shape: Any = None) -> None:
        if self._ends is None:
            if input_shape is None:
                raise ValueError("a Sequential without an Input needs an input_shape to be built")
            start = Input(type_spec=self._spec_for(input_shape))
            self._set_ends(start, self.call(start))

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        for layer in self._layers:
            inputs = layer(inputs)
        return inputs
