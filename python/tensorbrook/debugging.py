"""Checks that raise InvalidArgumentError, at once or when the graph runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tensorbrook import _core, math
from tensorbrook._api import api
from tensorbrook._convert import matching
from tensorbrook._elementwise import described, op
from tensorbrook._missing import explain_missing_names
from tensorbrook._tensor import Tensor


@api("Assert")
def Assert(condition: Any, data: Any, summarize: int | None = None, name: str | None = None) -> Any:
    """Fails unless the bool scalar `condition` holds, and shows `data`, a list of tensors."""
    return _core.op("Assert", condition, data, summarize=summarize)


@api("CheckNumerics", 1)
def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """`tensor`, unless it has a NaN or an infinity."""
    return op("CheckNumerics", tensor, message=message)


def _comparison(name: str, op_name: str, sign: str) -> Callable[..., Any]:
    def check(
        x: Any,
        y: Any,
        message: str | None = None,
        summarize: int | None = None,
        name: str | None = None,
    ) -> Any:
        x, y = matching(x, y)
        data = [message or "", f"Condition x {sign} y did not hold.", "x =", x, "y =", y]
        return Assert(math.reduce_all(op(op_name, x, y)), data, summarize)

    return api(name)(described(check, name, f"Fails unless `x {sign} y` for all elements."))


assert_equal = _comparison("assert_equal", "Equal", "==")
assert_none_equal = _comparison("assert_none_equal", "NotEqual", "!=")
assert_less = _comparison("assert_less", "Less", "<")
assert_less_equal = _comparison("assert_less_equal", "LessEqual", "<=")
assert_greater = _comparison("assert_greater", "Greater", ">")
assert_greater_equal = _comparison("assert_greater_equal", "GreaterEqual", ">=")


def assert_positive(
    x: Any, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Fails unless all elements are above 0."""
    return assert_greater(_core.convert(x), 0, message, summarize, name)


def assert_non_negative(
    x: Any, message: str | None = None, summarize: int | None = None, name: str | None = None
) -> Any:
    """Fails unless all elements are 0 or above."""
    return assert_greater_equal(_core.convert(x), 0, message, summarize, name)


@api("assert_near")
def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    message: str | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """Fails unless `abs(x - y) < atol + rtol * abs(y)`. Both default to ten times the epsilon."""
    x, y = matching(x, y)
    usual = 10 * 2.0 ** -{2: 10, 4: 23, 8: 52}[x.dtype.real_dtype.size]
    allowed = (usual if atol is None else atol) + (usual if rtol is None else rtol) * abs(y)
    data = [message or "", "x and y are not close.", "x =", x, "y =", y]
    return Assert(math.reduce_all(abs(x - y) <= allowed), data, summarize)


def assert_rank(x: Any, rank: int, message: str | None = None, name: str | None = None) -> Any:
    """Fails unless `x` has that many axes; with ValueError if that is known at once."""
    x = _core.convert(x)
    x.shape.assert_has_rank(rank)
    return assert_equal(op("Rank", x), rank, message, name=name)


explain_missing_names(__name__)
