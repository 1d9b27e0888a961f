"""Python's statements on tensors: each program must do in a graph what it does in Python."""

import types

import pytest

import tensorbrook as tf

PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


@program
def none_until_the_first_iteration(n):
    last = None
    for i in range(n + 1):
        last = 2 * i
    return last


@program
def early_returns(n):
    if n < 2:
        return -1
    if 2 <= n < 5 and n != 3:
        half = n // 2
    elif not n % 2:
        return n
    else:
        half = 0
    return half + 100


@program
def return_from_nested_loops(n):
    for i in range(n):
        for j in range(i):
            if i * j == 6:
                return i * 10 + j
    return -n


@program
def endless_loop(n):
    steps = 0
    while True:
        if n <= 1:
            return steps
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1


@program
def break_continue_and_else(n):
    total = 0
    for i in range(1, n):
        if i % 2 == 0:
            continue
        square = i * i
        if square > 20:
            break
        total += square
    else:
        total = -total
    return total


@program
def python_loop_with_a_tensor_break(n):
    total = 0
    for step in (1, 2, 3):
        if total > n:
            break
        total += step
    return total


@program
def a_temporary_may_change_its_type(n):
    scratch, total = "unused", 0
    while n > 0:
        scratch = n * 2
        total, n = total + scratch, n - 1
    return total


@program
def attributes_items_and_closures(n):
    box, table, count = types.SimpleNamespace(total=0), {"odd": 0}, 0

    def note(i):
        nonlocal count
        if i % 2 == 1:
            table["odd"] += i
            count += 1

    note(n)
    for i in range(n):
        box.total += i
    return box.total, table["odd"], count


@program
def builtins_on_tensors(n):
    total = 0
    for i, (a, b) in enumerate(zip(tf.range(n), tf.range(n, 0, -2), strict=False), 1):
        total += i * max(a, b) + min(a, 1)
    return total + len(tf.range(n)) + int(float(n) / 2)


@program
def try_and_with(n):
    try:
        with tf.name_scope("inner"):
            if n > 3:
                return n
    finally:
        spare = 1
    return spare


class Base:
    def scale(self, n):
        return n * 2 if n > 2 else n


class Derived(Base):
    __offset = 5

    def __call__(self, n, *, extra=1):
        if n > 0:
            n = super().scale(n) + self.__offset
        return n + extra


@program
def methods_and_lambdas(n):
    return Derived()(n), [(lambda k: k if k > 2 else 0)(k) for k in (n, n + 1)][1]


@pytest.mark.parametrize("function", PROGRAMS)
def test_a_graph_does_as_python_does(function):
    traced = tf.function(function)
    for n in range(9):
        expected = tf.nest.map_structure(int, function(n))
        assert tf.nest.map_structure(int, traced(tf.constant(n))) == expected
    assert traced.experimental_get_tracing_count() == 1
    assert tf.nest.map_structure(int, traced(8)) == expected


def test_the_test_of_a_loop_runs_once_for_each_iteration():
    calls = tf.Variable(0)

    @tf.function
    def count():
        total = 0
        while (latest := calls.assign_add(1) + 0) < 4:
            total += latest
        return total

    assert (count(), calls) == (1 + 2 + 3, 4)


def test_a_shape_may_change_under_an_invariant():
    @tf.function
    def grow(n):
        items = tf.zeros([0], tf.int32)
        for i in tf.range(n):
            tf.autograph.experimental.set_loop_options(shape_invariants=[(items, [None])])
            items = tf.concat([items, [i]], 0)
        return items

    assert grow(tf.constant(3)).numpy().tolist() == [0, 1, 2]


def one_sided(x):
    if x > 0:
        y = x
    return y


def missing_return(x):
    if x > 0:
        return x


def changing_dtype(x):
    while x > 0:
        x = tf.cast(x, tf.float32)
    return x


@pytest.mark.parametrize(
    "function, words",
    [(one_sided, "'y' must also"), (missing_return, "return statement"), (changing_dtype, "'x'")],
)
def test_paths_that_disagree_are_explained(function, words):
    with pytest.raises(ValueError, match=words):
        tf.function(function)(tf.constant(1))


def test_an_assertion_on_a_tensor_is_checked_at_each_call():
    @tf.function
    def checked(x):
        assert x > 0, "too small"
        return x

    assert checked(tf.constant(1)) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="too small"):
        checked(tf.constant(0))
