"""What every function of the op API has in common: dispatch on composite values, and naming."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar, cast

from tensorbrook import _core
from tensorbrook._composite import CompositeTensor
from tensorbrook._operation import GRAPHS, Operation
from tensorbrook._tensor import EagerTensor, SymbolicTensor

F = TypeVar("F", bound=Callable[..., Any])
R = TypeVar("R")
Test = Callable[[Any], bool]


class Handler(NamedTuple):
    """A function to call in the place of an op, if some of its arguments pass their tests."""

    tests: dict[str, Test]
    function: Callable[..., Any]


class ElementwiseHandler(NamedTuple):
    """The same for every elementwise op with that many operands."""

    tests: tuple[Test, ...]
    function: Callable[..., Any]


ELEMENTWISE_HANDLERS: dict[tuple[Any, ...], ElementwiseHandler] = {}
# Each is asked last, with (function, args, kwargs), and may answer NotImplemented.
FALLBACKS: list[Callable[[Any, tuple[Any, ...], dict[str, Any]], Any]] = []


def _operands(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
    for value in (*args, *kwargs.values()):
        yield from value if isinstance(value, (list, tuple)) else (value,)


class Api:
    """One function of the API."""

    public: Callable[..., Any]

    def __init__(
        self, function: Callable[..., Any], node_name: str, elementwise: int, names_last_op: bool
    ) -> None:
        self.function, self.node_name, self.elementwise = function, node_name, elementwise
        self.names_last_op = names_last_op
        self.handlers: list[Handler] = []
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        self._name_index = positional.index("name") if "name" in positional else None

    @functools.cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A call in a graph, or with a composite or symbolic argument."""
        operands = list(_operands(args, kwargs))
        if any(isinstance(x, CompositeTensor) for x in operands):
            result = self._dispatch(args, kwargs)
            if result is not NotImplemented:
                return result
        if not _core.is_tracing_function():
            # As in TensorFlow 1, an op goes to the graph of its inputs.
            for x in operands:
                graph_id = _core.output_of(x)[0].graph_id if isinstance(x, SymbolicTensor) else 0
                if graph_id in GRAPHS and graph_id != _core.current_graph_id():
                    with GRAPHS[graph_id].as_default():
                        return self._call_named(args, kwargs)
        return (
            self._call_named(args, kwargs) if _core.is_tracing() else self.function(*args, **kwargs)
        )

    def _call_named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        index = self._name_index
        name = args[index] if index is not None and index < len(args) else kwargs.get("name")
        with _core.name_scope(name or self.node_name):
            result = self.function(*args, **kwargs)
            if isinstance(result, EagerTensor):
                result = _core.in_trace(result)
            last = result[0] if isinstance(result, (list, tuple)) and result else result
            if self.names_last_op and isinstance(last, (SymbolicTensor, Operation)):
                (last if isinstance(last, Operation) else last.op)._node.name_after_scope()
        return result

    def _dispatch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        bound = self.signature.bind(*args, **kwargs)
        given, parameters = bound.arguments, self.signature.parameters
        for tests, function in reversed(self.handlers):
            if all(test(given.get(k, parameters[k].default)) for k, test in tests.items()):
                return function(bound)
        names = list(parameters)[: self.elementwise]
        operands = [given[name] for name in names]
        for checks, function in reversed(ELEMENTWISE_HANDLERS.values()):
            if len(checks) == len(names) and all(
                t(x) for t, x in zip(checks, operands, strict=True)
            ):
                rest = {key: value for key, value in given.items() if key not in (*names, "name")}
                bound_api = functools.partial(self.public, **rest) if rest else self.public
                return in_name_scope(given.get("name"), function, bound_api, *operands)
        for fallback in FALLBACKS:
            if (result := fallback(self.public, args, kwargs)) is not NotImplemented:
                return result
        return NotImplemented


def in_name_scope(name: str | None, function: Callable[..., R], /, *args: Any, **kwargs: Any) -> R:
    if not name:
        return function(*args, **kwargs)
    with _core.name_scope(name):
        return function(*args, **kwargs)


def api(node_name: str, elementwise: int = 0, names_last_op: bool = True) -> Callable[[F], F]:
    """Makes a function part of the op API, so that it can be taught composite types.

    In a graph, its ops go in a scope that its `name` argument names, or else `node_name`, and with
    `names_last_op` the last takes the scope's own name; so the function itself ignores `name`.
    `elementwise` is the number of its first parameters that it combines element by element.
    """

    def decorate(function: F) -> F:
        entry = Api(function, node_name, elementwise, names_last_op)
        is_ordinary_call = _core.is_ordinary_call

        @functools.wraps(function)
        def public(*args: Any, **kwargs: Any) -> Any:
            if is_ordinary_call(args, kwargs):
                return function(*args, **kwargs)
            return entry.call(args, kwargs)

        entry.public = public
        public.__dict__["_api"] = entry
        return cast(F, public)

    return decorate
