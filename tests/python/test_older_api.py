"""Where TensorFlow 1's functions differ from TensorFlow 2's, and its templates and arrays."""

import numpy as np
import pytest

import tensorbrook as tf
import tensorbrook.compat.v1 as v1

X = np.array([[1, 2], [4, 3]], np.float32)


@pytest.fixture
def sess():
    with tf.Graph().as_default(), v1.Session() as session:
        yield session


def test_arguments_have_their_old_names_and_order():
    assert v1.reduce_sum(X, reduction_indices=0, keep_dims=True).numpy().tolist() == [[5, 5]]
    assert v1.argmax(X, dimension=1).numpy().tolist() == [1, 0]
    assert v1.nn.in_top_k(X, [1, 1], 1).numpy().tolist() == [True, False]
    with pytest.raises(ValueError, match="only one"):
        v1.reduce_sum(X, 0, reduction_indices=0)


def test_functions_have_their_old_meanings():
    assert v1.where([True, False], X, -X).numpy().tolist() == [[1, 2], [-4, -3]]
    assert v1.nn.dropout(X, 1.0).numpy().tolist() == X.tolist()
    parts, ids = [[0, 2, 4], [1, 3]], [1, 2, 3]
    assert v1.nn.embedding_lookup(parts, ids).numpy().tolist() == ids
    assert v1.nn.embedding_lookup(parts, ids, "div").numpy().tolist() == [2, 4, 1]
    assert v1.image.resize(X[..., None], [1, 4]).numpy().ravel().tolist() == [1, 1.5, 2, 2]
    assert v1.while_loop(lambda i: i < 3, lambda i: i + 1, [0]).numpy() == 3
    assert v1.initializers.random_normal().stddev == 1


def test_other_names_are_inherited_unless_they_mean_something_else():
    assert v1.nn.relu is tf.nn.relu and v1.log is tf.math.log
    assert not hasattr(v1, "summary") and not hasattr(v1.nn, "nothing")


def test_a_template_shares_its_variables_and_refuses_new_ones(sess):
    with v1.variable_scope("outer"):
        scale = v1.make_template("scale", lambda: v1.get_variable("w", []), create_scope_now_=True)
    assert scale() is scale()
    assert [variable.name for variable in scale.variables] == ["outer/scale/w:0"]
    careless = v1.make_template("careless", lambda: tf.Variable(1.0))
    careless()
    with pytest.raises(ValueError, match="get_variable"):
        careless()


def test_local_variables_made_scopes_and_bounded_partitioners(sess):
    with v1.variable_scope("ignored"), v1.variable_scope(v1.VariableScope(False, "own")):
        local = v1.get_local_variable("count", [])
    assert [x.name for x in v1.local_variables()] == ["own/count:0"] and not local.trainable
    shape = tf.TensorShape([10, 2])
    assert v1.min_max_variable_partitioner(8, 0, 32)(shape, tf.float32) == [3, 1]
    assert v1.variable_axis_size_partitioner(8, max_shards=4)(shape, tf.float32) == [4, 1]


@pytest.mark.parametrize("is_legacy", [False, True])
def test_a_tensor_array_is_rebuilt_from_its_flow_and_names_its_ops(sess, request, is_legacy):
    if is_legacy:
        v1.disable_control_flow_v2()
        request.addfinalizer(v1.enable_control_flow_v2)
    first = tf.TensorArray(tf.float32, 2).write(0, 1.0)
    again = tf.TensorArray(tf.float32, handle=first.handle, flow=first.flow)
    again.write(1, 2.0).stack(name="both")
    empty = tf.TensorArray(tf.float32, 0, element_shape=[2, 3]).concat()
    both, nothing, _ = sess.run(["both:0", empty, first.close()])
    assert both.tolist() == [1, 2] and nothing.shape == (0, 3)
    with pytest.raises(TypeError, match="integers"):
        first.read(tf.constant(0.5))


def test_a_training_op_is_found_by_the_name_that_it_was_given(sess):
    w = tf.Variable(1.0)
    v1.train.GradientDescentOptimizer(0.25).minimize(w * w, name="train")
    sess.run(w.initializer)
    sess.run("train")
    assert sess.run(w) == 0.5
