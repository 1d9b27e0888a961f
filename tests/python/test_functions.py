"""Tracing, control flow, gradients and calls back into Python."""

import collections
import gc
import inspect
import weakref

import numpy as np
import pytest

import tensorbrook as tf

both_ways = pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
Point = collections.namedtuple("Point", "x y")


def plain(structure):
    return tf.nest.map_structure(lambda t: t if t is None else t.numpy().tolist(), structure)


def test_all_ways_to_pass_an_argument_share_a_trace():
    f = tf.function(lambda a, b=2, *rest, c=3, **more: a + b + c)
    one = tf.constant(1)
    assert plain([f(one), f(one, 2), f(b=2, a=one, c=3), f(np.int32(1))]) == [6] * 4
    assert f.experimental_get_tracing_count() == 1


def test_structures_keep_their_classes():
    f = tf.function(lambda p, d: {"point": Point(p.y, d["k"][0]), "nothing": None})
    assert plain(f(Point(1, tf.constant(2)), {"k": [3]})) == {"point": Point(2, 3), "nothing": None}


def test_a_concrete_function_takes_only_what_fits():
    f = tf.function(lambda x, k: x * k).get_concrete_function(tf.TensorSpec([None]), 3)
    assert plain(f([1, 2])) == [3, 6] and "Mul" in [op.type for op in f.graph.get_operations()]
    with pytest.raises(TypeError):
        f(tf.ones([1, 1]))


def test_each_object_has_its_own_traces_and_can_be_freed():
    class Counter:
        count = None

        @tf.function
        def step(self):
            if self.count is None:
                self.count = tf.Variable(0)
            return self.count.assign_add(1)

    a, b = Counter(), Counter()
    assert plain([a.step(), a.step(), b.step(), Counter().step()]) == [1, 2, 1, 1]
    gone = weakref.ref(a)
    del a
    gc.collect()
    assert gone() is None


def test_a_tensor_that_leaks_from_a_trace_is_refused():
    leaked = []
    tf.function(lambda x: leaked.append(x + 1))(tf.constant(1))
    with pytest.raises(TypeError):
        leaked[0] + 1


def test_an_error_in_a_run_names_the_line_that_made_the_op():
    line = inspect.currentframe().f_lineno + 1
    f = tf.function(lambda x, i: tf.gather(x, i))
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"test_functions\.py:{line}"):
        f(tf.ones(2), tf.constant(5))


@both_ways
def test_loops_and_branches(wrap):
    def run(x):
        def add(total, item):
            return total + item

        return [
            tf.scan(add, x, reverse=True),
            tf.foldl(lambda total, item: total * 10 + item, x),
            tf.map_fn(lambda pair: {"sum": add(*pair)}, (x, x)),
            tf.while_loop(lambda n: n < 100, lambda n: n * 2, [x[0]], maximum_iterations=3),
            tf.switch_case(x[1], {0: lambda: x[0]}, default=lambda: x[2]),
        ]

    assert plain(wrap(run)(tf.constant([1, 2, 3]))) == [[6, 5, 3], 123, {"sum": [2, 4, 6]}, [8], 3]


@both_ways
def test_a_tensor_array_takes_elements_of_several_shapes(wrap):
    def run():
        array = tf.TensorArray(tf.int32, 0, dynamic_size=True, infer_shape=False)
        return array.write(0, [1]).write(1, [2, 3]).concat()

    assert plain(wrap(run)()) == [1, 2, 3]


@both_ways
def test_a_custom_gradient_reaches_arguments_and_variables(wrap):
    w = tf.Variable(2.0)

    @tf.custom_gradient
    def scaled(x):
        return x * w, lambda dy, variables: (dy * 10, [dy * 100])

    def slopes(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = 3 * scaled(x)
        return tape.gradient(y, [x, w])

    assert plain(wrap(slopes)(tf.constant(1.0))) == [30, 300]


@both_ways
def test_jacobians(wrap):
    def run(x, unused):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch([x, unused])
            y = x * x
        return tape.jacobian(y, [x, unused]), tape.batch_jacobian(y, x)

    (whole, none), by_row = wrap(run)(tf.constant([[1.0, 2.0]]), tf.constant(0.0))
    assert none is None and whole.shape == (1, 2, 1, 2)
    assert plain(whole[:, :, 0]) == plain(by_row) == [[[2, 0], [0, 4]]]


def test_python_runs_at_each_call_and_its_errors_come_out(capsys):
    @tf.function
    def f(x):
        tf.print("got", x)
        return tf.numpy_function(lambda a: 6 // int(a), [x], tf.int32)

    assert plain([f(tf.constant(n)) for n in (2, 3)]) == [3, 2]
    assert capsys.readouterr().err == "got 2\ngot 3\n"
    with pytest.raises(tf.errors.UnknownError, match="ZeroDivisionError"):
        f(tf.constant(0))


def test_without_control_flow_v2_a_tensor_array_is_a_resource_with_gradient_arrays():
    tf.compat.v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
            x = tf.constant([1.0, 2.0])
            rows = tf.TensorArray(tf.float32, 2).unstack(x)
            _, squares = tf.while_loop(
                lambda i, _: i < 2,
                lambda i, array: (i + 1, array.write(i, rows.read(i) ** 2)),
                (0, tf.TensorArray(tf.float32, 2)),
            )
            summed = rows.grad("mine").write(0, 3.0).write(0, 4.0).read(0)
            slope, total = session.run([tf.gradients(squares.stack(), x)[0], summed])
    finally:
        tf.compat.v1.enable_control_flow_v2()
    assert (slope.tolist(), total) == ([2, 4], 7)
    assert "TensorArrayGradV3" in [op.type for op in graph.get_operations()]


def sum_of_squares_by_rows(x):
    total = 0.0
    for row in x:
        total += row * row
    return total


@both_ways
@pytest.mark.parametrize(
    "squares",
    [
        sum_of_squares_by_rows,
        lambda x: tf.map_fn(tf.square, x),
        lambda x: tf.foldl(lambda total, row: total + row * row, x, 0.0),
        lambda x: tf.square(x[x > 0]),
    ],
)
def test_going_through_rows_gives_a_dense_gradient(squares, wrap):
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = squares(x)
        return tape.gradient(y, x)

    assert plain(wrap(slope)(tf.constant([1.0, 3.0]))) == [2, 6]
