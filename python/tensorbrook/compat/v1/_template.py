"""Functions that share their variables between calls."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tensorbrook._graph import GraphKeys, home_graph
from tensorbrook._variable import Variable
from tensorbrook._variable_scope import VariableScope, variable_scope


class Template:
    """What `make_template` gives. Its `variable_scope` is None until that is made."""

    def __init__(self, name: str, func: Callable[..., Any], opener: variable_scope) -> None:
        self.name, self.func, self._opener = name, func, opener
        self._scope: VariableScope | None = None
        self._has_run = False

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._scope is None:
            with self._opener as self._scope:
                return self._run(args, kwargs)
        with variable_scope(self._scope, reuse=self._has_run):
            return self._run(args, kwargs)

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        known = len(home_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES))
        result = self.func(*args, **kwargs)
        made = home_graph().get_collection(GraphKeys.TRAINABLE_VARIABLES)[known:]
        if self._has_run and made:
            raise ValueError(
                f"the template '{self.name}' made the variable {made[0].name} after its first "
                "call; use get_variable, not tf.Variable"
            )
        self._has_run = True
        return result

    @property
    def variable_scope(self) -> VariableScope | None:
        return self._scope

    @property
    def variable_scope_name(self) -> str | None:
        return None if self._scope is None else self._scope.name + "/"

    @property
    def global_variables(self) -> list[Variable]:
        return [] if self._scope is None else self._scope.global_variables()

    @property
    def local_variables(self) -> list[Variable]:
        return [] if self._scope is None else self._scope.local_variables()

    @property
    def variables(self) -> list[Variable]:
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.global_variables if variable.trainable]


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Callable[..., Any] | None = None,
    **kwargs: Any,
) -> Template:
    """`func_` in a scope of its own: the first call makes its variables, for all calls.

    The scope is `unique_name_`, or else `name_` with a suffix if need be. It lies in the scope of
    the first call, or with `create_scope_now_` in the current one.
    """
    if name_ is None:
        raise ValueError("a template needs a name")
    opener = variable_scope(
        unique_name_,
        name_,
        custom_getter=custom_getter_,
        auxiliary_name_scope=not create_scope_now_,
    )
    template = Template(name_, functools.partial(func_, **kwargs) if kwargs else func_, opener)
    if create_scope_now_:
        with opener as scope:
            template._scope = scope
    return template
