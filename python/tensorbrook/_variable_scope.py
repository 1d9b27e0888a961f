"""Variables that are found by name. The engine holds the scopes, the variables and their rules."""

from __future__ import annotations

import contextlib
import enum
import inspect
import re
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from tensorbrook import _core, _graph, dtypes
from tensorbrook._graph import GraphKeys, as_value_errors
from tensorbrook._scopes import name_scope
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import SymbolicTensor, Tensor
from tensorbrook._variable import Variable
from tensorbrook._weight import from_weight, to_weight, wrap_variable
from tensorbrook.errors import _user_line


class _ReuseMode(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _ReuseMode.AUTO_REUSE
_REUSE = (False, True, AUTO_REUSE)  # In the engine's order.


class _Regularizer:
    """In a graph, it passes the variable itself, where the engine passes a read of it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def __call__(self, value: Tensor) -> Any:
        if not isinstance(value, SymbolicTensor) or _core.is_tracing_function():
            return self.function(value)
        source = value.op
        while source.inputs:
            source = source.inputs[0].op
        found = (v for v in reversed(source.graph._native.variables()) if v.name == source.name)
        return self.function(next(map(wrap_variable, found), value))


class _CustomGetter:
    """Turns the engine's request into the keywords of a custom getter, and back."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, fetch: Callable[..., _core.Weight], request: dict[str, Any]) -> _core.Weight:
        origin = request.pop("origin")

        def getter(name: str, shape: Any = None, dtype: Any = None, **options: Any) -> Any:
            with as_value_errors():
                weight = fetch(_request(name, shape, dtype, origin, options))
            return from_weight(weight, options.get("collections"))

        keywords = _for_python(request)
        keywords.update(collections=None, validate_shape=True)
        keywords.update(synchronization=None, aggregation=None)
        if (value := keywords.pop("initial_value")) is not None:
            keywords.update(initializer=value, shape=None)
        elif keywords["shape"].rank is None:
            keywords["shape"] = None
        del keywords["custom_getter"]
        parameters = inspect.signature(self.function).parameters
        if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
            keywords = {k: v for k, v in keywords.items() if k in parameters}
        return to_weight(self.function(getter, **keywords))


def _for_python(options: dict[str, Any]) -> dict[str, Any]:
    getter, regularizer = options["custom_getter"], options["regularizer"]
    return options | {
        "reuse": _REUSE[options["reuse"]],
        "caching_device": options["caching_device"] or None,
        "custom_getter": getter and getter.function,
        "regularizer": regularizer and regularizer.function,
    }


def _for_engine(options: dict[str, Any]) -> dict[str, Any]:
    options = dict(options)
    for key in ("regularizer", "partitioner", "custom_getter", "constraint"):
        if options.get(key) is not None and not callable(options[key]):
            raise ValueError(f"`{key}` must be callable, but is {options[key]!r}")
    if options.get("custom_getter") is not None:
        options["custom_getter"] = _CustomGetter(options["custom_getter"])
    if options.get("regularizer") is not None:
        options["regularizer"] = _Regularizer(options["regularizer"])
    if "reuse" in options:
        options["reuse"] = 2 if options["reuse"] is AUTO_REUSE else int(bool(options["reuse"]))
    initializer = options.get("initializer")
    if isinstance(initializer, type):
        options["initializer"] = initializer()
    elif initializer is not None and not callable(initializer):
        options["initializer"] = lambda shape, dtype: initializer
    return options


def _request(
    name: str, shape: Any, dtype: Any, origin: str, options: dict[str, Any]
) -> dict[str, Any]:
    request = {"reuse": None, **options, "name": name, "dtype": dtype, "origin": origin}
    initializer = options.get("initializer")
    is_function = callable(initializer) and not isinstance(initializer, type)
    if is_function and shape is None and not inspect.signature(request["initializer"]).parameters:
        with _core.init_scope():
            initializer = request["initializer"]()
    if initializer is not None and not callable(initializer):
        if shape is not None:
            raise ValueError("If initializer is a constant, do not specify shape")
        request.update(initializer=None, initial_value=_core.convert(initializer, dtype))
    return _for_engine(request | {"shape": TensorShape(shape)})


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Callable[[Tensor], Any] | None = None,
    trainable: bool | None = None,
    collections: Sequence[Any] | None = None,
    caching_device: str | None = None,
    partitioner: Callable[..., Sequence[int]] | None = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Callable[..., Any] | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
    synchronization: Any = None,
    aggregation: Any = None,
) -> Any:
    """The variable `name` of the current variable scope, which gives the options left at None.

    It is made or found as the scope's `reuse` says; eagerly, always whichever is needed. Raises
    ValueError if it exists without reuse, is missing with it, or has another shape or dtype.
    """
    options = {
        "initializer": initializer,
        "regularizer": regularizer,
        "trainable": trainable,
        "caching_device": caching_device,
        "partitioner": partitioner,
        "use_resource": use_resource,
        "custom_getter": custom_getter,
        "constraint": constraint,
    }
    request = _request(name, shape, dtype, "{}:{}".format(*_user_line()), options)
    with as_value_errors():
        return from_weight(_core.get_variable(request), collections)


def get_local_variable(name: str, *args: Any, **options: Any) -> Any:
    """As `get_variable`, for one that is not trained or saved: it joins `LOCAL_VARIABLES`."""
    collections = [*(options.pop("collections", None) or ()), GraphKeys.LOCAL_VARIABLES]
    options.update(trainable=False, collections=collections)
    return get_variable(name, *args, **options)


def _option(key: str) -> tuple[Any, Callable[[VariableScope, Any], None]]:
    def read(scope: VariableScope) -> Any:
        return _for_python(scope._native.options())[key]

    def write(self: VariableScope, value: Any) -> None:
        self._native.update(_for_engine({key: value}))

    return property(read), write


class VariableScope:
    """A prefix for names and defaults for `get_variable`. Pass it to `variable_scope` to return."""

    _native: _core.ScopeState

    def __init__(self, reuse: Any, name: str = "", **options: Any) -> None:
        """A scope of that whole name, which inherits nothing. `options` are `variable_scope`'s."""
        with _graph.Graph().as_default(), variable_scope(name, reuse=reuse, **options):
            self._native = _core.current_variable_scope()

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def original_name_scope(self) -> str:
        """The name scope that it first opened."""
        return self._native.name_scope

    reuse, _set_reuse = _option("reuse")
    initializer, set_initializer = _option("initializer")
    regularizer, set_regularizer = _option("regularizer")
    caching_device, set_caching_device = _option("caching_device")
    partitioner, set_partitioner = _option("partitioner")
    custom_getter, set_custom_getter = _option("custom_getter")
    dtype, set_dtype = _option("dtype")
    use_resource, set_use_resource = _option("use_resource")
    constraint = _option("constraint")[0]

    def reuse_variables(self) -> None:
        """Turns reuse on for the rest of this scope."""
        self._set_reuse(True)

    def get_collection(self, name: Any) -> list[Any]:
        """The items of a collection that lie in this scope."""
        return _graph.home_graph().get_collection(name, re.escape(self._prefix))

    def global_variables(self) -> list[Variable]:
        if _core.current_graph(True) is not None:
            return self.get_collection(GraphKeys.GLOBAL_VARIABLES)
        stored = _core.stored_variables()
        return [wrap_variable(v) for v in stored if v.name.startswith(self._prefix)]

    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.global_variables() if variable.trainable]

    def local_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    @property
    def _prefix(self) -> str:
        return self.name and self.name + "/"


_SCOPES: weakref.WeakValueDictionary[int, VariableScope] = weakref.WeakValueDictionary()


def get_variable_scope() -> VariableScope:
    """The innermost open scope of this thread, or the root scope."""
    native = _core.current_variable_scope()
    scope = object.__new__(VariableScope)
    scope._native = native
    return _SCOPES.setdefault(native.id, scope)


class variable_scope:
    """Opens a variable scope, and a name scope unless `auxiliary_name_scope` is false.

    `name_or_scope` is a name under the current scope, or an earlier scope as it was. If it is None,
    `default_name` is used, with a suffix if need be. Ops go to the graph of `values`. `reuse` is
    True, `AUTO_REUSE`, or None to inherit; the other options are defaults for `get_variable`, and
    all but `constraint` reach subscopes.
    """

    def __init__(
        self,
        name_or_scope: str | VariableScope | None,
        default_name: str | None = None,
        values: Sequence[Any] | None = None,
        initializer: Any = None,
        regularizer: Callable[[Tensor], Any] | None = None,
        caching_device: str | None = None,
        partitioner: Callable[..., Sequence[int]] | None = None,
        custom_getter: Callable[..., Any] | None = None,
        reuse: Any = None,
        dtype: Any = None,
        use_resource: bool | None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        auxiliary_name_scope: bool = True,
    ) -> None:
        if name_or_scope is None and not isinstance(default_name, str):
            raise TypeError("If default_name is None then name_or_scope is required")
        if not isinstance(name_or_scope, (str, VariableScope, type(None))):
            raise TypeError(f"name_or_scope must be a string or a scope, not {name_or_scope!r}")
        if not isinstance(auxiliary_name_scope, bool):
            raise TypeError(f"auxiliary_name_scope must be a bool, not {auxiliary_name_scope!r}")
        if not (reuse is None or reuse is AUTO_REUSE or reuse in (True, False)):
            raise ValueError(f"reuse must be True, False, None or AUTO_REUSE, not {reuse!r}")
        self._target = name_or_scope._native if isinstance(name_or_scope, VariableScope) else None
        self._name = name_or_scope if isinstance(name_or_scope, str) else ""
        self._graph = _graph.graph_of(values)
        self._first_name_scope: str | None = None
        self._open: list[contextlib.ExitStack] = []
        self._options = _for_engine(
            {
                "default_name": default_name if name_or_scope is None else None,
                "initializer": initializer,
                "regularizer": regularizer,
                "caching_device": caching_device,
                "partitioner": partitioner,
                "custom_getter": custom_getter,
                "reuse": reuse,
                "dtype": dtype and dtypes.as_dtype(dtype),
                "use_resource": use_resource,
                "constraint": constraint,
                "auxiliary_name_scope": auxiliary_name_scope,
            }
        )

    def __enter__(self) -> VariableScope:
        options = self._options
        with contextlib.ExitStack() as stack, as_value_errors():
            if self._graph is not None:
                stack.enter_context(self._graph.as_default())
            if self._first_name_scope is not None:  # Entered again, it is the same scope.
                stack.enter_context(name_scope(self._first_name_scope))
                options = options | {"auxiliary_name_scope": False}
            stack.enter_context(_core.variable_scope(self._target or self._name, options))
            self._open.append(stack.pop_all())
        if options["auxiliary_name_scope"]:
            self._first_name_scope = _core.current_name_scope()
        return get_variable_scope()

    def __exit__(self, *exception: object) -> None:
        self._open.pop().close()


def no_regularizer(_: Tensor) -> None:
    """Keeps a scope's regularizer from a variable."""
