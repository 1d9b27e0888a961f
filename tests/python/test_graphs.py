"""Graphs, sessions, variable scopes and TensorFlow 1's training."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tensorbrook as tf
import tensorbrook.compat.v1 as v1


@pytest.fixture
def sess():
    with tf.Graph().as_default(), v1.Session() as session:
        yield session


def test_fetches_and_feeds_are_structures_of_tensors_ops_names_and_composites(sess):
    x = v1.placeholder(tf.float32, [None], "x")
    sparse = v1.sparse_placeholder(tf.int32, [2, 2])
    tf.square(x, name="y")
    fed = {"x:0": [1, 2], sparse: v1.SparseTensorValue([[1, 0]], [7], [2, 2])}
    got = sess.run({"a": ("y:0", tf.no_op()), "b": [sparse, tf.sparse.to_dense(sparse)]}, fed)
    assert (got["a"][0].tolist(), got["a"][1]) == ([1, 4], None)
    assert (got["b"][0].values.tolist(), got["b"][1].tolist()) == ([7], [[0, 0], [7, 0]])
    with pytest.raises(ValueError, match="shape"):
        sess.run(x, {x: 1.0})
    with pytest.raises(ValueError, match="nothing"):
        sess.run("nothing:0")
    sess.close()
    with pytest.raises(RuntimeError, match="closed"):
        sess.run(x)


def test_a_first_value_may_come_from_an_earlier_variable_and_fetching_adds_no_ops(sess):
    variables = [tf.Variable(1.0)]
    for _ in range(5):
        variables.append(tf.Variable(variables[-1] * 2))
    v1.global_variables_initializer().run()
    assert sess.run(variables) == [1, 2, 4, 8, 16, 32]
    count = len(sess.graph.get_operations())
    assert variables[2].eval() == 4 and len(sess.graph.get_operations()) == count


def test_a_tensor_leads_back_to_its_graph():
    with tf.Graph().as_default():
        y = tf.constant(2) + 3
    assert v1.Session(graph=y.graph).run(y * 2) == 10


def test_collections_follow_the_options_of_variables(sess):
    with v1.variable_scope("net", regularizer=tf.reduce_sum) as scope:
        w = v1.get_variable("w", initializer=[1.0, 2.0])
        local = v1.get_variable("n", [], trainable=False, collections=["local_variables"])
    assert v1.global_variables() == scope.trainable_variables() == [w]
    assert v1.local_variables() == [local]
    sess.run(w.initializer)
    assert v1.losses.get_regularization_loss("net/w").eval() == 3


def test_scopes_share_variables_and_say_where_they_were_made(sess):
    double = v1.make_template("layer", lambda: 2 * tf.get_variable("w", []))
    double(), double()
    assert [v.name for v in v1.global_variables()] == ["layer/w:0"]
    with tf.variable_scope("layer") as scope:
        assert v1.get_variable_scope() is scope
        with pytest.raises(ValueError, match=r"(?s)already exists.*test_graphs.py"):
            tf.get_variable("w", [])
        scope.set_dtype(tf.int64)
        assert tf.get_variable("count", []).dtype == tf.int64


def test_regularizers_see_the_variable_and_getters_may_give_anything(sess):
    seen = []
    w = tf.get_variable("w", initializer=2.0, regularizer=seen.append)
    assert seen[0] is w and w.initialized_value().eval() == 2
    assert v1.report_uninitialized_variables().eval().tolist() == [b"w"]
    with tf.variable_scope("a", custom_getter=lambda getter, **options: [options["name"]]):
        assert tf.get_variable("b") == ["a/b"]


def test_a_graph_keeps_its_name_scope_while_another_is_the_default(sess):
    with tf.name_scope("a"), tf.Graph().as_default(), sess.graph.as_default():
        assert tf.constant(1).name == "a/Const:0"


def test_a_getter_cannot_be_called_after_its_custom_getter_returned(sess):
    kept = []

    def keeping(getter, name, **options):
        kept.append(getter)
        return getter(name, **options)

    assert tf.get_variable("w", [2], custom_getter=keeping).shape == [2]
    with pytest.raises(RuntimeError, match="before it returns"):
        kept[0]("late", [2])


@pytest.mark.parametrize("use_resource", [True, False])
@pytest.mark.parametrize(
    ("make", "moved"),  # By two steps along a gradient of 2.
    [
        (lambda: v1.train.GradientDescentOptimizer(0.1), 0.4),
        (lambda: v1.train.MomentumOptimizer(0.1, 0.5), 0.2 + 0.3),
        (lambda: v1.train.AdagradOptimizer(0.1), 0.2 / 4.1**0.5 + 0.2 / 8.1**0.5),
        (lambda: v1.train.RMSPropOptimizer(0.1), 0.2 / 1.3**0.5 + 0.2 / 1.57**0.5),
        (lambda: v1.train.AdamOptimizer(0.1), 0.2),
    ],
)
def test_optimizers_take_dense_and_sparse_steps(sess, make, moved, use_resource):
    with v1.variable_scope("", use_resource=use_resource, initializer=tf.zeros_initializer):
        dense, table = v1.get_variable("dense", []), v1.get_variable("table", [2])
    step = v1.train.get_or_create_global_step()
    update = make().minimize(2 * dense + tf.reduce_sum(tf.gather(table, [1, 1])), step)
    sess.run(v1.global_variables_initializer())
    sess.run(update), sess.run(update)
    assert_allclose([dense.eval(), *table.eval()], [-moved, 0, -moved], rtol=1e-4)
    assert step.eval() == 2


def test_saver_keeps_slots_whatever_the_partitioning(tmp_path):
    def build(parts):
        w = v1.get_variable("w", [4], partitioner=parts and v1.fixed_size_partitioner(parts))
        return w, v1.train.AdamOptimizer().minimize(tf.reduce_sum(w * w)), v1.train.Saver()

    with tf.Graph().as_default(), v1.Session() as sess:
        w, update, saver = build(2)
        sess.run(v1.global_variables_initializer())
        sess.run(update)
        path = saver.save(sess, tmp_path / "model", global_step=7)
        sess.run(update)
        expected = sess.run(w)
    names = [name for name, _ in tf.train.list_variables(tmp_path)]
    assert names == ["beta1_power", "beta2_power", "w", "w/Adam", "w/Adam_1"]
    with tf.Graph().as_default(), v1.Session() as sess:
        w, update, saver = build(None)
        saver.restore(sess, path)
        sess.run(update)
        assert_allclose(sess.run(w), expected, rtol=1e-6)


def test_a_graph_def_is_imported_with_other_inputs(sess):
    with tf.Graph().as_default() as source:
        tf.add(v1.placeholder(tf.float32, name="x"), 1.0, name="y")
    graph_def = v1.GraphDef.FromString(source.as_graph_def().SerializeToString())
    assert graph_def.node[-1].input[0] == "x"
    (y,) = tf.import_graph_def(graph_def, {"x:0": tf.constant(4.0)}, ["y:0"])
    tf.import_graph_def(graph_def, name="")
    assert (y.name, y.eval(), sess.run("y:0", {"x:0": 1})) == ("import/y:0", 5, 2)


def test_a_dataset_feeds_a_graph(sess):
    rows = v1.data.Dataset.from_tensor_slices(tf.constant(np.arange(2)))
    element = v1.data.make_one_shot_iterator(rows).get_next()
    assert [sess.run(element) for _ in range(2)] == [0, 1]
    with pytest.raises(tf.errors.OutOfRangeError):
        sess.run(element)


def test_a_whole_program_without_eager_execution():
    program = """
import tensorbrook.compat.v1 as tf
tf.disable_eager_execution()
tf.get_variable("w", [])
tf.reset_default_graph()
w = tf.get_variable("w", initializer=3.0)
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    print(w.name, sess.run(tf.square(w)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "w:0 9.0\n"), done.stderr
