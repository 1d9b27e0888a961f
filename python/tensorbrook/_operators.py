"""Python's operators, for tensors and for all that stands for one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import tensorbrook as tf
from tensorbrook._composite import CompositeTensor

if TYPE_CHECKING:
    from tensorbrook._tensor import Tensor

Binary = Callable[[Any, Any], "Tensor"]


def _binary(
    function: str, node_name: str, reflection: str, module: str = "math"
) -> tuple[Binary, Binary]:
    """`x op y` and `y op x`. The functions of `module` cannot be imported this early."""

    def forward(x: Any, y: Any) -> Any:
        try:
            return getattr(getattr(tf, module), function)(x, y, name=node_name)
        except (TypeError, ValueError):
            if isinstance(y, CompositeTensor) and hasattr(y, reflection):
                return NotImplemented
            raise

    def reflected(x: Any, y: Any) -> Any:
        return getattr(getattr(tf, module), function)(y, x, name=node_name)

    return forward, reflected


def _logical(logical: str, bitwise: str, reflection: str) -> tuple[Binary, Binary]:
    on_bools, on_integers = _binary(logical, bitwise[1:], reflection), f"bitwise{bitwise}"

    def forward(x: Any, y: Any) -> Any:
        return on_bools[0](x, y) if x.dtype.is_bool else getattr(tf.bitwise, on_integers)(x, y)

    return forward, forward


class Operators:
    """Arithmetic, comparisons and logic, by the functions of `tf.math`. `==` is not among them."""

    __slots__ = ()
    __array_priority__ = 100  # NumPy leaves `array + tensor` to us.

    __add__, __radd__ = _binary("add", "add", "__radd__")
    __sub__, __rsub__ = _binary("subtract", "sub", "__rsub__")
    __mul__, __rmul__ = _binary("multiply", "mul", "__rmul__")
    __truediv__, __rtruediv__ = _binary("truediv", "truediv", "__rtruediv__")
    __floordiv__, __rfloordiv__ = _binary("floordiv", "floordiv", "__rfloordiv__")
    __mod__, __rmod__ = _binary("floormod", "mod", "__rmod__")
    __pow__, __rpow__ = _binary("pow", "pow", "__rpow__")
    __matmul__, __rmatmul__ = _binary("matmul", "matmul", "__rmatmul__", "linalg")
    __and__, __rand__ = _logical("logical_and", "_and", "__rand__")
    __or__, __ror__ = _logical("logical_or", "_or", "__ror__")
    __xor__, __rxor__ = _logical("logical_xor", "_xor", "__rxor__")
    __lt__ = _binary("less", "Less", "__gt__")[0]
    __le__ = _binary("less_equal", "LessEqual", "__ge__")[0]
    __gt__ = _binary("greater", "Greater", "__lt__")[0]
    __ge__ = _binary("greater_equal", "GreaterEqual", "__le__")[0]

    def __neg__(self) -> Tensor:
        return tf.math.negative(self)

    def __abs__(self) -> Tensor:
        return tf.math.abs(self)

    def __invert__(self: Any) -> Tensor:
        return tf.math.logical_not(self) if self.dtype.is_bool else tf.bitwise.invert(self)


def add_operators(cls: type) -> None:
    """For a class that cannot have a second base."""
    for name, member in vars(Operators).items():
        if callable(member) or name == "__array_priority__":
            setattr(cls, name, member)


def compare(x: Any, y: Any, equal: bool) -> Any:
    """`x == y` or `x != y`: by element, but a plain answer where shapes or types cannot meet."""
    if y is None:
        return not equal
    function = tf.math.equal if equal else tf.math.not_equal
    if isinstance(x, CompositeTensor) or isinstance(y, CompositeTensor):
        try:
            return function(x, y)
        except (TypeError, ValueError):
            return NotImplemented
    try:
        y = tf._core.convert(y, x.dtype)
    except ValueError:
        return NotImplemented
    sizes = zip(reversed(x.shape.dims or ()), reversed(y.shape.dims or ()), strict=False)
    if any(a != b and a not in (1, None) and b not in (1, None) for a, b in sizes):
        return tf.constant(not equal)
    return function(x, y)
