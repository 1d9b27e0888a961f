"""The variables of a statement that goes into a graph, and how paths are made to agree on them."""

from __future__ import annotations

import contextlib
import copy
import types
from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._control_flow import conform
from tensorbrook._convert import as_tensors
from tensorbrook.autograph._jumps import RESULT

# The variables by name. One that is unbound has no entry.
Values = dict[str, Any]


class State:
    """What a statement writes: the local variables that `holder` closes over, and other `places`.

    Of the variables, `live` are read afterwards, `captured` may be, by inner functions, and
    `carried` are read by a loop's next iteration. Each place gives its text, its object, its key,
    and whether that is an attribute.
    """

    def __init__(
        self,
        holder: types.FunctionType,
        live: list[str],
        captured: list[str],
        carried: list[str],
        places: list[Callable[[], tuple[str, Any, Any, bool]]],
        has_jumps: bool,
    ) -> None:
        self._holder, self._place_makers = holder, places
        self.live, self.captured, self.carried, self.has_jumps = live, captured, carried, has_jumps

    def _places(self) -> dict[str, tuple[Any, Any, bool]]:
        cells = zip(self._holder.__code__.co_freevars, self._holder.__closure__ or (), strict=True)
        places: dict[str, Any] = {name: (cell, "cell_contents", True) for name, cell in cells}
        for make in self._place_makers:
            with contextlib.suppress(NameError, AttributeError, LookupError):
                text, owner, key, is_attribute = make()
                if is_attribute or isinstance(owner, (dict, list)):
                    places[text] = owner, key, is_attribute
        return places

    def get(self) -> Values:
        values = {}
        for name, (owner, key, is_attribute) in self._places().items():
            with contextlib.suppress(ValueError, AttributeError, LookupError, TypeError):
                values[name] = getattr(owner, key) if is_attribute else owner[key]
        return values

    def set(self, values: Values) -> None:
        """Also unbinds the variables that `values` lacks."""
        now = self.get()
        for name, (owner, key, is_attribute) in self._places().items():
            if name not in values:
                if name in now:
                    delattr(owner, key) if is_attribute else owner.__delitem__(key)
            elif name not in now or now[name] is not values[name]:
                setattr(owner, key, values[name]) if is_attribute else owner.__setitem__(
                    key, values[name]
                )

    def with_place(self, text: str, owner: object, attribute: str) -> State:
        """The same state, and one more attribute."""
        more = copy.copy(self)
        more._place_makers = [*self._place_makers, lambda: (text, owner, attribute, True)]
        return more

    def matters(self, name: str) -> bool:
        is_local = name in self._holder.__code__.co_freevars
        return not is_local or name in self.live or name in self.captured


def describe(name: str) -> str:
    return "the return value" if name == RESULT else f"'{name}'"


def placeholder_like(value: Any) -> Any:
    """A value of the same type, for a path on which it is never read."""

    def zeros(leaf: Any) -> Any:
        if not isinstance(leaf, tf.Tensor):
            return leaf
        if leaf.dtype is tf.variant:
            return tf.TensorArray(tf.float32, 0).flow
        return tf.zeros([size or 0 for size in leaf.shape.dims or ()], leaf.dtype)

    return nest.map_structure(zeros, as_tensors(value, strict=False), expand_composites=True)


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, (int, float, str)) and a == b)


class Path:
    """A branch or an iteration, traced by itself, so that its results are known beforehand."""

    values: Values

    def __init__(self, run: Callable[[], None], state: State, start: Values) -> None:
        def body() -> Any:
            state.set(start)
            run()
            self.values = {k: v for k, v in state.get().items() if state.matters(k)}
            return {k: v for k, v in self.values.items() if k not in start or start[k] is not v}

        self._trace = _core.trace(body, "branch")
        state.set(start)

    def replay(self) -> Values:
        """Adds its ops to the current graph, and gives the variables after them."""
        return {**self.values, **self._trace.call(())}


def stage_branches(
    test: tf.Tensor, then: Callable[[], None], otherwise: Callable[[], None], state: State
) -> None:
    """Runs an `if` statement as one op."""
    start = state.get()
    paths = Path(then, state, start), Path(otherwise, state, start)
    first, second = (path.values for path in paths)
    agreed = {k: v for k, v in first.items() if k in second and _is_same(v, second[k])}
    merged = []
    for name in (first | second).keys() - agreed.keys():
        if (name in first and name in second) or (state.has_jumps and name in state.live):
            merged.append(name)
        elif name in state.live:
            lacking = "else" if name in first else "main"
            raise ValueError(f"{describe(name)} must also be initialized in the {lacking} branch")

    def branch(own: Path, other: Path) -> Callable[[], Values]:
        def run() -> Values:
            values = own.replay()
            return {
                k: conform(values[k], other.values.get(k))
                if k in values
                else placeholder_like(other.values[k])
                for k in merged
            }

        return run

    with _core.name_scope("cond"):
        results = _core.branch(test, [branch(*paths), branch(*reversed(paths))])
    state.set(agreed | results)


def stage_loop(
    test: Callable[[], Any], body: Callable[[], None], state: State, options: dict[str, Any]
) -> None:
    """Runs a `while` statement as one op."""
    start = {k: v for k, v in state.get().items() if state.matters(k)}
    first = as_tensors(start, strict=False)
    shapes = {}
    for value, shape in options.get("invariants", ()):
        shapes.update({name: shape for name in start if start[name] is value})
    invariant = {k: tf._control_flow.invariant_for(v, shapes.get(k)) for k, v in first.items()}

    # None stands for "no value yet", if no iteration reads it.
    waiting = {name for name in start if start[name] is None} - set(state.carried)
    if unbound := [name for name in state.live if name not in start or name in waiting]:
        if not state.has_jumps and (needed := set(unbound) & set(state.carried)):
            raise ValueError(f"{describe(min(needed))} must be defined before the loop")
        # Only an iteration can tell their types.
        with _core.name_scope("probe"):
            seen = Path(body, state, {k: _symbolic(v) for k, v in first.items()}).values
        for name in set(unbound) & set(seen):
            first[name], invariant[name] = (
                placeholder_like(seen[name]),
                as_tensors(seen[name], False),
            )

    def condition(values: Values) -> tf.Tensor:
        state.set(values)
        return tf._control_flow.predicate(test())

    def step(values: Values) -> Values:
        state.set(values)
        body()
        after = state.get()
        return {name: conform(after.get(name), value) for name, value in values.items()}

    limit = options.get("limit")
    with _core.name_scope("while"):
        last = _core.loop(
            condition, step, first, invariant, None if limit is None else tf.cast(limit, tf.int32)
        )
    state.set(last)


def _symbolic(value: Any) -> Any:
    def hide(leaf: Any) -> Any:
        return _core.in_trace(leaf) if isinstance(leaf, tf.Tensor) else leaf

    return nest.map_structure(hide, value, expand_composites=True)
