"""Initializers, losses, optimizers and the like, which may be given by name."""

from __future__ import annotations

import inspect
import sys
from typing import Any, TypeVar

C = TypeVar("C", bound="Configured")


class Configured:
    """An object that keeps the arguments of its constructor as attributes."""

    def get_config(self) -> dict[str, Any]:
        """Those arguments."""
        parameters = inspect.signature(type(self)).parameters
        return {name: getattr(self, name) for name in parameters if hasattr(self, name)}

    @classmethod
    def from_config(cls: type[C], config: dict[str, Any]) -> C:
        """An object like the one that gave `config`."""
        return cls(**config)


def _is_offered(member: Any, module: str) -> bool:
    """A name may come from a file, so it must not reach the helpers that `module` imports."""
    home = getattr(member, "__module__", None) or ""
    if not callable(member) or not home.startswith("tensorbrook."):
        return False
    is_public = "._" not in home or home == "tensorbrook._elementwise"
    return home.startswith(module) or (is_public and not isinstance(member, type))


def find_named(identifier: Any, module: str) -> Any:
    """Finds a name, or a {"class_name", "config"} dict, in `module`, and instantiates a class."""
    config = {}
    if isinstance(identifier, dict):
        identifier, config = identifier["class_name"], identifier["config"]
    if isinstance(identifier, str):
        members = {
            name: member
            for name, member in vars(sys.modules[module]).items()
            if _is_offered(member, module) and name != "get" and not name.startswith("_")
        }
        lower = {name.lower(): member for name, member in members.items()}
        if (found := members.get(identifier, lower.get(identifier.lower()))) is None:
            raise ValueError(f"Unknown name {identifier!r}: {module} does not have it")
        identifier = found
    return identifier(**config) if isinstance(identifier, type) else identifier


def describe_named(value: Any, module: str) -> Any:
    """What `find_named` makes `value` from again. Raises ValueError if it is not of `module`."""
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [describe_named(item, module) for item in value]
    if isinstance(value, dict):
        return {key: describe_named(item, module) for key, item in value.items()}
    if not getattr(value, "__module__", "").startswith(module):
        raise ValueError(f"{value!r} is not part of {module}")
    if not isinstance(value, Configured):
        return value.__name__
    return {
        "class_name": type(value).__name__,
        "config": describe_named(value.get_config(), module),
    }
