"""What `get_variable` gives: a variable, a partitioned one, or a custom getter's own value."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from tensorbrook import _core, _graph
from tensorbrook._convert import convert_to_tensor
from tensorbrook._operators import Operators
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._variable import Variable


class PartitionedVariable(Operators):
    """Several variables that read as one. Iterating gives the parts."""

    def __init__(self, native: _core.Weight) -> None:
        self._native = native
        self._parts = [wrap_variable(part) for part in native.parts]
        self.name, self.dtype, self.shape = native.name, native.dtype, native.shape

    @property
    def graph(self) -> Any:
        return self._parts[0].graph

    def get_shape(self) -> TensorShape:
        return self.shape

    def as_tensor(self) -> Tensor:
        """The parts, joined."""
        with _graph.in_graph_of(self._parts):
            return self._native.read()

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        return self.as_tensor()

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`. Each part gets a sparse gradient."""
        return self._native.gather(_core.convert(indices))

    def assign(self, value: Any) -> list[Any]:
        """Assigns to each part its share of `value`, and returns what those assignments do."""
        axis = self._native.axis
        sizes = [part.shape[axis or 0] for part in self._parts]
        whole = convert_to_tensor(value, self.dtype)
        pieces = _core.op("SplitV", whole, sizes, axis, num_split=len(sizes))
        return [part.assign(piece) for part, piece in zip(self._parts, pieces, strict=True)]

    def __iter__(self) -> Iterator[Variable]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)


def wrap_variable(native: _core.Variable) -> Variable:
    variable = Variable._of(native)
    variable.constraint = variable.constraint or _core.constraint_of(native)
    return variable


_PARTITIONED: weakref.WeakValueDictionary[int, PartitionedVariable] = weakref.WeakValueDictionary()


class _Passing(threading.local):
    """What a custom getter gave that is no variable, on its way through the engine."""

    value: Any = None


_PASSING = _Passing()


def from_weight(weight: _core.Weight, collections: Sequence[Any] | None) -> Any:
    parts = [wrap_variable(part) for part in weight.parts]
    for part in parts:
        _graph.hold(part, collections)
    if weight.axis is None:
        return parts[0] if parts else vars(_PASSING).pop("value")
    return _PARTITIONED.setdefault(weight.parts[0].key, PartitionedVariable(weight))


def to_weight(value: Any) -> _core.Weight:
    if isinstance(value, PartitionedVariable):
        return value._native
    if isinstance(value, Variable):
        return _core.Weight(value._native)
    _PASSING.value = value
    return _core.Weight(_core.convert(0))
