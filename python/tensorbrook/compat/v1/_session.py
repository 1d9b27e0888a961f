"""Running parts of a graph."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._graph import Graph, get_default_graph
from tensorbrook._missing import refuse
from tensorbrook._operation import Operation
from tensorbrook._tensor import Tensor


class SparseTensorValue(NamedTuple):
    """What a run takes and gives for a `SparseTensor`."""

    indices: Any
    values: Any
    dense_shape: Any


class IndexedSlicesValue(NamedTuple):
    """What a run gives for an `IndexedSlices`."""

    values: Any
    indices: Any
    dense_shape: Any


@dataclasses.dataclass
class ConfigProto:
    """A session's options. Threads are set for the process, by `tf.config.threading`."""

    operation_timeout_in_ms: int = 0
    allow_soft_placement: bool = True


@dataclasses.dataclass
class RunOptions:
    """A run's options."""

    timeout_in_ms: int = 0


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Session] = []


_DEFAULTS = _Defaults()


def get_default_session() -> Session | None:
    """The session of the innermost `with session:` of this thread."""
    return _DEFAULTS.sessions[-1] if _DEFAULTS.sessions else None


def _feed_value(place: Tensor, value: Any) -> Tensor:
    if isinstance(value, tf._tensor.SymbolicTensor):
        raise TypeError(f"the value fed to '{place.name}' must be a number, a list or an array")
    if place.dtype.is_numpy_compatible and place.dtype != tf.string:
        value = np.asarray(value, place.dtype.as_numpy_dtype)
    tensor = _core.convert(value, place.dtype)
    if not place.shape.is_compatible_with(tensor.shape):
        raise ValueError(
            f"Cannot feed value of shape {tensor.shape} for Tensor {place.name}, which has shape "
            f"{place.shape}"
        )
    return tensor


def _as_result(value: Any) -> Any:
    for kind, plain in (
        (tf.SparseTensor, SparseTensorValue),
        (tf.IndexedSlices, IndexedSlicesValue),
    ):
        if isinstance(value, kind):
            return plain(*(_as_result(getattr(value, field)) for field in plain._fields))
    return value.numpy() if isinstance(value, Tensor) else value


class Session:
    """Runs parts of a graph, by default the default one, and holds the values of its variables.

    Any number of threads may run at once. `with session:` makes it and its graph the default ones,
    and closes it at the end.
    """

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        refuse("Session", target=target or None)
        if not isinstance(graph, (Graph, type(None))):
            raise TypeError(f"`graph` must be a tf.Graph, not {graph!r}")
        self.graph = graph or get_default_graph()
        self._native = _core.Session(self.graph._native)
        self._timeout = 0 if config is None else config.operation_timeout_in_ms
        self._closed = False
        self._entered = contextlib.ExitStack()

    @property
    def graph_def(self) -> Any:
        return self.graph.as_graph_def()

    def run(
        self,
        fetches: Any,
        feed_dict: Mapping[Any, Any] | None = None,
        options: RunOptions | None = None,
    ) -> Any:
        """Computes `fetches`: tensors, ops, variables, composite values or names, nested at will.

        Returns the same structure, with NumPy values for tensors and None for ops. `feed_dict`
        gives values that stand in for any tensors.
        """
        if self._closed:
            raise RuntimeError("Attempted to use a closed Session")
        leaves = [
            x if isinstance(x, CompositeTensor) else self._find(x) for x in nest.flatten(fetches)
        ]
        parts = [self._find(x) for x in nest.flatten(leaves, expand_composites=True)]
        feeds = list(self._feeds(feed_dict or {}))
        with _core.eager_scope():
            values = iter(
                self._native.run(
                    [x for x in parts if isinstance(x, Tensor)],
                    [x._node for x in parts if isinstance(x, Operation)],
                    [place for place, _ in feeds],
                    [_feed_value(place, value) for place, value in feeds],
                    (options and options.timeout_in_ms) or self._timeout,
                )
            )
            flat = [next(values) if isinstance(x, Tensor) else None for x in parts]
            results = nest.pack_sequence_as(leaves, flat, expand_composites=True)
            return nest.pack_sequence_as(fetches, [_as_result(x) for x in results])

    def _find(self, element: Any) -> Any:
        try:
            return self.graph.as_graph_element(element)
        except KeyError as error:
            raise ValueError(error.args[0]) from None

    def _feeds(self, feed_dict: Mapping[Any, Any]) -> Iterator[tuple[Tensor, Any]]:
        for key, value in feed_dict.items():
            if isinstance(key, tuple):
                yield from self._feeds(dict(zip(key, value, strict=True)))
            elif isinstance(key, CompositeTensor):
                places, values = (nest.flatten(x, expand_composites=True) for x in (key, value))
                if isinstance(value, tuple):
                    values = list(value)
                yield from zip(map(self._find, places), values, strict=True)
            else:
                try:
                    yield self.graph.as_graph_element(key, allow_operation=False), value
                except (KeyError, ValueError) as error:
                    raise TypeError(f"Cannot interpret feed_dict key as Tensor: {error}") from None

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Session]:
        """Has `Tensor.eval` and `Operation.run` use this session."""
        _DEFAULTS.sessions.append(self)
        try:
            yield self
        finally:
            _DEFAULTS.sessions.remove(self)

    def close(self) -> None:
        """Cancels the runs in progress, and frees the variables."""
        if not self._closed:
            self._closed = True
            self._native.close()

    def __enter__(self) -> Session:
        self._entered.enter_context(self.graph.as_default())
        return self._entered.enter_context(self.as_default())

    def __exit__(self, *exception: object) -> None:
        self._entered.close()
        self.close()


class InteractiveSession(Session):
    """A session that is the default one until it is closed."""

    def __init__(
        self, target: str = "", graph: Graph | None = None, config: ConfigProto | None = None
    ) -> None:
        super().__init__(target, graph, config)
        self._entered.enter_context(self.as_default())

    def close(self) -> None:
        self._entered.close()
        super().close()
