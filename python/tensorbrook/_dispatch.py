"""Teaching the op API a composite type."""

from __future__ import annotations

import collections.abc
import functools
import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

from tensorbrook import _api
from tensorbrook._api import Api, ElementwiseHandler, F, Handler, Test

# Options that only TensorFlow's functions have. A handler that mirrors those may list them.
_TENSORFLOWS_OWN = (
    "alg",
    "a_is_sparse",
    "b_is_sparse",
    "bad_indices_policy",
    "dim",
    "encoding",
    "layout",
    "var",
)
# For each handler, what undoes its registrations.
_REMOVALS: dict[object, list[Callable[[], object]]] = collections.defaultdict(list)


def _test_for(annotation: Any) -> Test:
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        tests = [_test_for(member) for member in members]
        return lambda x: any(test(x) for test in tests)
    if origin in (list, collections.abc.Sequence) and len(members) == 1:
        item = _test_for(members[0])
        return lambda x: isinstance(x, (list, tuple)) and all(map(item, x))
    if annotation is None:
        return lambda x: x is None
    if annotation is Any:
        return lambda x: True
    if isinstance(annotation, type):
        return lambda x: isinstance(x, annotation)
    raise ValueError(
        f"Type annotation {annotation!r} is not supported by dispatch; use a class, or a Union or "
        "List of classes"
    )


def _check_mirrors(target: Api, handler: Callable[..., Any]) -> bool:
    """Returns whether `handler` takes the `name`."""
    theirs = list(inspect.signature(handler).parameters.values())
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in theirs):
        return True
    wanted = list(target.signature.parameters)
    names = [p.name for p in theirs if p.name in wanted or p.name not in _TENSORFLOWS_OWN]
    if names not in (wanted, [name for name in wanted if name != "name"]):
        raise ValueError(
            f"The dispatch function's signature ({', '.join(names)}) does not match that of "
            f"{target.function.__name__}({', '.join(wanted)})"
        )
    return "name" in names


def dispatch_for_api(api: Callable[..., Any], *signatures: dict[Any, Any]) -> Callable[[F], F]:
    """Has the decorated function stand in for the op `api` when its arguments have certain types.

    Each of `signatures` maps parameters to types; without any, the function's annotations do. Its
    parameters must be the op's, though it may leave out `name`.
    """
    target = getattr(api, "_api", None)
    if not isinstance(target, Api):
        raise ValueError(f"{api!r} does not support dispatch")

    def decorate(handler: F) -> F:
        if not callable(handler):
            raise TypeError(f"Expected the dispatch target to be callable, got {handler!r}")
        takes_name = _check_mirrors(target, handler)

        def call(bound: inspect.BoundArguments) -> Any:
            name = bound.arguments.pop("name", None)
            if takes_name and name is not None:
                return handler(*bound.args, **bound.kwargs, name=name)
            return _api.in_name_scope(name, handler, *bound.args, **bound.kwargs)

        parameters = list(target.signature.parameters)
        for signature in signatures or [_annotations(handler)]:
            named = {parameters[k] if isinstance(k, int) else k: v for k, v in signature.items()}
            if unknown := set(named) - set(parameters):
                raise ValueError(f"the signature has unknown parameters: {sorted(unknown)}")
            entry = Handler({k: _test_for(v) for k, v in named.items()}, call)
            target.handlers.append(entry)
            _REMOVALS[handler].append(functools.partial(target.handlers.remove, entry))
        return handler

    return decorate


def _annotations(handler: Callable[..., Any]) -> dict[str, Any]:
    found = inspect.get_annotations(handler, eval_str=True)
    found.pop("return", None)
    if not found:
        raise ValueError("dispatch_for_api needs a signature, or a function with type annotations")
    return found


def _for_elementwise(*operand_types: Any) -> Callable[[F], F]:
    tests = tuple(map(_test_for, operand_types))

    def decorate(handler: F) -> F:
        if operand_types in _api.ELEMENTWISE_HANDLERS:
            raise ValueError(f"An elementwise handler is already registered for {operand_types}")
        _api.ELEMENTWISE_HANDLERS[operand_types] = ElementwiseHandler(tests, handler)
        _REMOVALS[handler].append(lambda: _api.ELEMENTWISE_HANDLERS.pop(operand_types))
        return handler

    return decorate


def dispatch_for_unary_elementwise_apis(x_type: Any) -> Callable[[F], F]:
    """Has `handler(api_func, x)` stand in for every elementwise op on one `x_type`."""
    return _for_elementwise(x_type)


def dispatch_for_binary_elementwise_apis(x_type: Any, y_type: Any) -> Callable[[F], F]:
    """Has `handler(api_func, x, y)` stand in for every elementwise op on these two types."""
    return _for_elementwise(x_type, y_type)


def unregister_dispatch_for(dispatch_target: Callable[..., Any]) -> None:
    """Undoes each of these decorators on a function. Raises ValueError if there is none."""
    if dispatch_target not in _REMOVALS:
        raise ValueError(f"{dispatch_target!r} was not registered for dispatch")
    for remove in _REMOVALS.pop(dispatch_target):
        remove()
