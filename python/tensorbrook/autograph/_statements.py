"""What converted code calls. Each does as Python would, unless it meets a symbolic tensor."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Iterator
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._control_flow import predicate
from tensorbrook._tensor import SymbolicTensor
from tensorbrook.autograph._conversion import convert
from tensorbrook.autograph._state import State, stage_branches, stage_loop

Block = Callable[[], None]
Flags = Callable[[], list[Any]]
Options = Callable[[], dict[str, Any]]


def _is_symbolic(value: Any) -> bool:
    return isinstance(value, (SymbolicTensor, tf.Variable)) and _core.is_tracing()


def not_(x: Any) -> Any:
    return tf.logical_not(predicate(x)) if _is_symbolic(x) else not x


def and_(a: Any, b: Callable[[], Any]) -> Any:
    return tf.cond(a, lambda: predicate(b()), lambda: False) if _is_symbolic(a) else a and b()


def or_(a: Any, b: Callable[[], Any]) -> Any:
    return tf.cond(a, lambda: True, lambda: predicate(b())) if _is_symbolic(a) else a or b()


def if_expression(test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    if not _is_symbolic(test):
        return then() if test else otherwise()
    chosen: Any = None

    def choose(branch: Callable[[], Any]) -> Block:
        def run() -> None:
            nonlocal chosen
            chosen = branch()

        return run

    holder: Any = lambda: chosen  # noqa: E731
    stage_branches(
        predicate(test),
        choose(then),
        choose(otherwise),
        State(holder, ["chosen"], [], [], [], False),
    )
    return chosen


def if_statement(test: Any, then: Block, otherwise: Block, state: State) -> None:
    if _is_symbolic(test):
        stage_branches(predicate(test), then, otherwise, state)
    elif test:
        then()
    else:
        otherwise()


def assert_statement(test: Any, message: Callable[[], Any]) -> None:
    if _is_symbolic(test):
        tf.Assert(predicate(test), ["Assertion Error" if (text := message()) is None else text])
    elif not test:
        raise AssertionError() if (text := message()) is None else AssertionError(text)


def result(returned: Any, value: Callable[[], Any], reaches_end: bool) -> Any:
    """What a function with early returns gives."""
    if not _is_symbolic(returned):
        return value() if returned else None
    if reaches_end and value() is not None:
        raise ValueError(
            "a branch or loop on a tensor returns a value, so every other path must also have a "
            "return statement"
        )
    return value()


def _goes_on(flags: Flags) -> Any:
    """Whether no flag of a `break` or a `return` is set."""
    going: Any = True
    for flag in flags():
        going = _all(going, not_(flag))
    return going


def while_statement(
    test: Callable[[], Any], flags: Flags, body: Block, state: State, options: Options
) -> None:
    def condition() -> Any:
        return and_(_goes_on(flags), test)

    while not _is_symbolic(going := condition()):
        if not going:
            return
        body()
    # The test has been applied once, with whatever effects it has, so the loop starts from that.
    own = types.SimpleNamespace(going=predicate(going))

    def step() -> None:
        body()
        own.going = predicate(condition())

    stage_loop(
        lambda: own.going, step, state.with_place("the loop's test", own, "going"), options()
    )


class _Rows:
    """What a loop in a graph can go through by index: a tensor, or `enumerate` or `zip` of some."""

    def __init__(self, count: Any, at: Callable[[Any], Any], in_python: Callable[[], Any]) -> None:
        self.count, self.at, self._in_python = count, at, in_python

    def __iter__(self) -> Iterator[Any]:
        yield from self._in_python()


def _rows_of(value: Any) -> _Rows | None:
    if isinstance(value, _Rows):
        return value
    if not _core.is_tracing() or not isinstance(value, (tf.Tensor, tf.Variable, tf.RaggedTensor)):
        return None
    rows = value.read_value() if isinstance(value, tf.Variable) else value
    if rows.shape.rank == 0:
        raise TypeError("Cannot iterate over a scalar tensor")
    if isinstance(rows, SymbolicTensor) and rows.op.type == "Range" and rows.dtype.is_integer:
        start, limit, delta = rows.op.inputs  # So that the range itself is never built.
        count = tf.cast(-((start - limit) // delta), tf.int32)
        return _Rows(count, lambda i: start + tf.cast(i, rows.dtype) * delta, lambda: rows)
    rows = tf._array.with_dense_gradient(rows)
    return _Rows(
        _core.composite("count_rows", rows),
        lambda i: _core.composite("row_at", rows, i),
        lambda: rows,
    )


def for_statement(
    iterable: Any, flags: Flags, body: Callable[[Any], None], state: State, options: Options
) -> None:
    rows = _rows_of(iterable)
    if rows is not None:
        _stage_rows(rows, flags, body, state, options())
    elif _core.is_tracing() and hasattr(iterable, "element_spec"):  # A dataset, or its iterator.
        _stage_elements(iter(iterable), flags, body, state, options())
    else:
        for item in iterable:
            if _is_symbolic(going := _goes_on(flags)):
                stage_branches(going, functools.partial(body, item), lambda: None, state)
            else:
                body(item)
            if any(flag is True for flag in flags()):
                break


def _stage_rows(
    rows: _Rows, flags: Flags, body: Callable[[Any], None], state: State, options: dict[str, Any]
) -> None:
    own = types.SimpleNamespace(index=0)

    def step() -> None:
        body(rows.at(_core.convert(own.index)))
        own.index += 1

    def condition() -> Any:
        return _all(own.index < rows.count, _goes_on(flags))

    stage_loop(condition, step, state.with_place("the loop's index", own, "index"), options)


def _stage_elements(
    iterator: Any, flags: Flags, body: Callable[[Any], None], state: State, options: dict[str, Any]
) -> None:
    own = types.SimpleNamespace(has_more=True)

    def step() -> None:
        element = iterator.get_next_as_optional()
        own.has_more = element.has_value()
        stage_branches(own.has_more, lambda: body(element.get_value()), lambda: None, state)

    extended = state.with_place("the loop's test", own, "has_more")
    stage_loop(lambda: _all(own.has_more, _goes_on(flags)), step, extended, options)


def _all(a: Any, b: Any) -> Any:
    if _is_symbolic(a) and _is_symbolic(b):
        return tf.logical_and(a, b)
    return (b and a) if _is_symbolic(a) else (a and b)


def _range(*bounds: Any) -> Any:
    return tf.range(*bounds) if any(map(_is_symbolic, bounds)) else range(*bounds)


def _len(x: Any) -> Any:
    if isinstance(x, tf.TensorArray):
        return x.size()
    if not _is_symbolic(x):
        return len(x)
    return tf.shape(x)[0] if x.shape.rank != 0 and x.shape[0] is None else len(_core.convert(x))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if _core.is_tracing() and hasattr(iterable, "element_spec") and hasattr(iterable, "enumerate"):
        return iterable.enumerate(start)
    if (rows := _rows_of(iterable)) is None:
        return enumerate(iterable, start)
    return _Rows(rows.count, lambda i: (i + start, rows.at(i)), lambda: enumerate(rows, start))


def _zip(*iterables: Any, **options: Any) -> Any:
    every = [rows for rows in map(_rows_of, iterables) if rows is not None]
    if not every or len(every) < len(iterables):
        return zip(*iterables, **options)  # noqa: B905
    count = tf.reduce_min([rows.count for rows in every])
    return _Rows(count, lambda i: tuple(r.at(i) for r in every), lambda: zip(*every, **options))  # noqa: B905


def _extreme(builtin: Callable[..., Any], op_name: str) -> Callable[..., Any]:
    def choose(*args: Any, **options: Any) -> Any:
        if len(args) < 2 or options or not any(map(_is_symbolic, args)):
            return builtin(*args, **options)
        return getattr(tf, op_name)(tf._convert.matching(*args), 0)

    return choose


def _caster(builtin: Callable[..., Any], dtype: str) -> Callable[..., Any]:
    def cast(*args: Any, **options: Any) -> Any:
        is_ours = len(args) == 1 and _is_symbolic(args[0])
        return tf.cast(args[0], dtype) if is_ours else builtin(*args, **options)

    return cast


_BUILTINS: dict[int, Callable[..., Any]] = {
    id(range): _range,
    id(len): _len,
    id(enumerate): _enumerate,
    id(zip): _zip,
    id(min): _extreme(min, "reduce_min"),
    id(max): _extreme(max, "reduce_max"),
    id(int): _caster(int, "int32"),
    id(float): _caster(float, "float32"),
}


def callee(function: Any) -> Any:
    """What to call in the place of `function`."""
    return _BUILTINS.get(id(function)) or convert(function)
