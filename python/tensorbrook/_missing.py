"""The error for a name that TensorFlow may have, and Tensorbrook lacks."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import NoReturn


def explain_missing_names(module: str) -> None:
    """Makes the module called `module` say so when asked for a name that it lacks."""
    sys.modules[module].__dict__["__getattr__"] = missing(module)


def missing(module: str) -> Callable[[str], NoReturn]:
    """A module-level `__getattr__` that raises that error."""

    def complain(name: str) -> NoReturn:
        raise AttributeError(
            f"module '{module}' has no attribute '{name}': Tensorbrook does not implement it. "
            "docs/python.md lists what it has, and tf.raw_ops holds every op."
        )

    return complain


def refuse(function: str, **arguments: object) -> None:
    """Raises for the first of `arguments`, which we do not implement, that is not None or False."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"Tensorbrook's {function} does not implement `{name}`")
