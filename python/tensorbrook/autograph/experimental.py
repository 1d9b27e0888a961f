"""Directives to the conversion."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tensorbrook.autograph import _conversion

__all__ = ["do_not_convert", "set_loop_options"]


def do_not_convert(func: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorates a function that is to run as it was written, with all that it calls."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        with _conversion.enabled(False):
            return func(*args, **kwargs)

    return unconverted


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> dict[str, Any]:
    """As the first statement of a loop: a limit on its iterations, or (variable, shape) pairs."""
    return {"limit": maximum_iterations, "invariants": shape_invariants or ()}
