"""The `with` statements that decide where ops go, what they are called and what they wait for."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any

from tensorbrook import _core, nest
from tensorbrook._operation import Operation
from tensorbrook._tensor import SymbolicTensor


def executing_eagerly() -> bool:
    """Whether ops run at once, and are not added to a graph."""
    return not _core.is_tracing()


def inside_function() -> bool:
    """Whether a `tf.function`, a loop or a branch is being traced."""
    return _core.is_tracing_function()


class name_scope:
    """Puts `name/` before the names of ops and variables, and gives the whole prefix.

    In a graph, a name that is taken gets a suffix. One that ends in "/" is the whole prefix.
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"the name of a name_scope must be a string, not {name!r}")
        self.name = name
        self._open: list[_core.Scope] = []

    def __enter__(self) -> str:
        try:
            self._open.append(_core.name_scope(self.name))
        except Exception as error:
            raise ValueError(str(error)) from None
        return _core.current_name_scope()

    def __exit__(self, *exception: object) -> None:
        self._open.pop().__exit__()


def get_current_name_scope() -> str:
    """The prefix of names, without its last "/"."""
    return _core.current_name_scope().removesuffix("/")


class _Deferred:
    """Opens a native scope when the `with` statement starts, and not before."""

    def __init__(self, open_scope: Any, *arguments: object) -> None:
        self._open, self._arguments = open_scope, arguments

    def __enter__(self) -> None:
        self._scope = self._open(*self._arguments)

    def __exit__(self, *exception: object) -> None:
        self._scope.__exit__()


def init_scope() -> AbstractContextManager[None]:
    """Leaves the functions that are being traced, and pauses tapes: for what must happen once."""
    return _Deferred(_core.init_scope)


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
    """Makes the ops of its block wait for the given ops and tensors; None waits for nothing."""
    if control_inputs is None:
        return _Deferred(_core.control_scope, None)
    nodes = []
    for item in nest.flatten(list(control_inputs), expand_composites=True):
        if isinstance(item, (Operation, SymbolicTensor)):
            nodes.append((item if isinstance(item, Operation) else item.op)._node)
    return _Deferred(_core.control_scope, nodes)


def device(device_name: Any) -> AbstractContextManager[None]:
    """Does nothing: all ops run on the CPU."""
    return contextlib.nullcontext()


def no_op(name: str | None = None) -> Any:
    """An op that does nothing, to hang control dependencies on."""
    return group(name=name or "NoOp")


def group(*inputs: Any, name: str | None = None) -> Any:
    """An op that runs after all of `inputs`. Eagerly they have run, and it is None."""
    with control_dependencies(inputs), _core.name_scope(name or "group_deps"):
        done = _core.op("NoOp")
        if done is not None:
            done._node.name_after_scope()
    return done
