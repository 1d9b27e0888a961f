"""The stand-ins for values from which functional models are built."""

from __future__ import annotations

import dataclasses
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import tensorbrook as tf
from tensorbrook import _api, _core, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._operators import Operators
from tensorbrook._type_spec import TypeSpec

if TYPE_CHECKING:
    from tensorbrook.keras._layer import Layer

_NUMBERS = itertools.count()


@dataclasses.dataclass(eq=False)
class Node:
    """One call of a layer on stand-ins. It comes after the nodes that it reads, by `number`."""

    layer: Layer
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: Any = None
    number: int = dataclasses.field(default_factory=_NUMBERS.__next__)

    def give(self, specs: Any) -> Any:
        """Makes and returns a stand-in for each of `specs`."""
        self.outputs = nest.map_structure(
            lambda spec: KerasTensor(spec, self) if isinstance(spec, TypeSpec) else spec, specs
        )
        self.layer._nodes.append(self)
        return self.outputs

    @property
    def inputs(self) -> list[KerasTensor]:
        return stand_ins((self.args, self.kwargs))


class KerasTensor(CompositeTensor, Operators):
    """Stands for a tensor or a composite value. An op or a layer on it gives another."""

    def __init__(self, type_spec: Any, node: Node) -> None:
        self.type_spec, self._node = type_spec, node

    @property
    def shape(self) -> Any:
        return self.type_spec.shape

    @property
    def dtype(self) -> Any:
        return self.type_spec.dtype

    @property
    def name(self) -> str:
        return self._node.layer.name

    @property
    def _type_spec(self) -> Any:
        return self.type_spec

    def __getitem__(self, key: Any) -> Any:
        return _as_layer(operator.getitem)(self, key)

    def __iter__(self) -> Iterator[Any]:
        if self.shape[0] is None:
            self._refuse()
        return (self[i] for i in range(self.shape[0]))

    def __getattr__(self, name: str) -> Any:
        """A field or a property of a composite value."""
        if name.startswith("_") or name == "type_spec" or isinstance(self.type_spec, tf.TensorSpec):
            raise AttributeError(f"'KerasTensor' object has no attribute '{name}'")
        if not hasattr(self.type_spec, name) and not hasattr(self.type_spec.value_type, name):
            raise AttributeError(f"{self!r} has no attribute '{name}'")
        return _as_layer(getattr)(self, name)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(
            f"{self!r} only stands for a value while a model is built. Layers and ops take it; for "
            "anything else, put the code in a layer, such as tf.keras.layers.Lambda"
        )

    _parts = __bool__ = __array__ = __tf_tensor__ = _refuse

    def __repr__(self) -> str:
        return f"<KerasTensor: {self.type_spec} (from layer '{self.name}')>"


def stand_ins(structure: Any) -> list[KerasTensor]:
    return [x for x in nest.flatten(structure) if isinstance(x, KerasTensor)]


def substitute(structure: Any, value_of: Callable[[KerasTensor], Any]) -> Any:
    """`structure` with a value for each of its stand-ins."""
    return nest.map_structure(lambda x: value_of(x) if isinstance(x, KerasTensor) else x, structure)


def spec_of(value: Any) -> Any:
    """The specs of the tensors, composite values and stand-ins in a structure."""
    kinds = tf.Tensor, tf.Variable, CompositeTensor
    return nest.map_structure(
        lambda x: tf.type_spec_from_value(x) if isinstance(x, kinds) else x, value
    )


def trace(body: Callable[..., Any], specs: Any, name: str) -> _core.Trace:
    """Calls `body(*specs)` on symbolic values, outside any other function."""

    def on_values(values: Any) -> Any:
        with tf.autograph._conversion.enabled(True):
            return tf._convert.as_tensors(body(*values), strict=False)

    with _core.init_scope():
        return _core.trace_once(on_values, tuple(specs), name)


def _as_layer(function: Callable[..., Any]) -> Any:
    return tf.keras.layers._plain.TFOpLambda(function)


def _on_stand_ins(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    return _as_layer(function)(*args, **kwargs) if stand_ins((args, kwargs)) else NotImplemented


_api.FALLBACKS.append(_on_stand_ins)
