"""Makers of the functions that are one op on one or two operands."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from tensorbrook import _core
from tensorbrook._api import F, api
from tensorbrook._tensor import Tensor

# The engine's ways in, for the functions that give one tensor.
op: Callable[..., Tensor] = _core.op
compound: Callable[..., Tensor] = _core.compound


class Unary(Protocol):
    def __call__(self, x: Any, name: str | None = None) -> Tensor: ...


class Binary(Protocol):
    def __call__(self, x: Any, y: Any, name: str | None = None) -> Tensor: ...


def described(function: F, op_name: str, doc: str, parameters: tuple[str, ...] = ()) -> F:
    """Gives a made function a name, a docstring and other names for its first parameters."""
    function.__name__ = function.__qualname__ = op_name
    function.__doc__ = doc
    code = function.__code__
    function.__code__ = code.replace(co_varnames=parameters + code.co_varnames[len(parameters) :])
    return function


def unary(op_name: str, doc: str, parameter: str = "x", elementwise: bool = True) -> Unary:
    def function(x: Any, name: str | None = None) -> Tensor:
        return op(op_name, x)

    return api(op_name, int(elementwise))(described(function, op_name, doc, (parameter,)))


def binary(
    op_name: str, doc: str, parameters: tuple[str, str] = ("x", "y"), elementwise: bool = True
) -> Binary:
    def function(x: Any, y: Any, name: str | None = None) -> Tensor:
        return op(op_name, x, y)

    node_name = op_name.removesuffix("V2")
    return api(node_name, 2 * elementwise)(described(function, node_name, doc, parameters))
