"""Objects that hold variables and each other."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from tensorbrook import _scopes
from tensorbrook._trackable import Trackable, leaves_of
from tensorbrook._variable import Variable

F = TypeVar("F", bound=Callable[..., Any])


def snake_case(name: str) -> str:
    """ "MultiHeadAttention" gives "multi_head_attention", and "Conv2D" "conv2d"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^_])(?=[A-Z][a-z])", "_", name).lower()


def held_by(root: Trackable, kind: Any) -> tuple[Any, ...]:
    """The instances of `kind` among its attributes, by name, then among those of each child."""
    seen = {id(root)}

    def visit(holder: Trackable) -> Iterator[Any]:
        children = []
        for leaf in leaves_of(dict(vars(holder))):
            if isinstance(leaf, (kind, Trackable)) and id(leaf) not in seen:
                seen.add(id(leaf))
                if isinstance(leaf, kind):
                    yield leaf
                if isinstance(leaf, Trackable):
                    children.append(leaf)
        for child in children:
            yield from visit(child)

    return tuple(visit(root))


class Module(Trackable):
    """A named holder of variables, functions and other modules, as attributes or in containers.

    Checkpoints and SavedModels find each variable by the path of attributes that leads to it.
    """

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not name.isidentifier():
            raise ValueError(f"{name!r} is not a valid module name; it must be an identifier")
        self._name = name or snake_case(type(self).__name__).lstrip("_")
        with _scopes.name_scope(self._name) as prefix:
            self._scope_name = prefix

    @property
    def name(self) -> str:
        """By default that of its class, in snake case."""
        return self._name

    @property
    def name_scope(self) -> _scopes.name_scope:
        """The scope to make its variables and ops in."""
        return _scopes.name_scope(self._scope_name)

    @classmethod
    def with_name_scope(cls, method: F) -> F:
        """Has a method run in the module's `name_scope`."""

        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return cast(F, scoped)

    @property
    def variables(self) -> Any:
        """Its own variables, in the order of their attributes' names, then those of each child."""
        return held_by(self, Variable)

    @property
    def trainable_variables(self) -> Any:
        return tuple(variable for variable in self.variables if variable.trainable)

    @property
    def non_trainable_variables(self) -> Any:
        return tuple(variable for variable in self.variables if not variable.trainable)

    @property
    def submodules(self) -> tuple[Module, ...]:
        """The modules that it holds, at any depth."""
        return held_by(self, Module)
