"""Modules, checkpoints and SavedModels."""

import pathlib

import numpy as np
import pytest

import tensorbrook as tf


class Span(tf.experimental.ExtensionType):
    __name__ = "tests.Span"
    ends: tf.Tensor
    unit: str = "m"


class Stack(tf.Module):
    """It makes its variables in its first call."""

    def __init__(self):
        super().__init__()
        self.scales = []

    def __call__(self, x):
        if not self.scales:
            self.scales.append(tf.Variable(1.0))
            self.shift = tf.Variable(0.0)
        return x * self.scales[0] + self.shift


def test_a_module_finds_its_variables_once_each_even_in_a_cycle():
    outer, inner = tf.Module("outer"), Stack()
    with outer.name_scope:
        outer.b, outer.a = tf.Variable(1, name="b"), {"k": [inner, tf.Variable(2, False)]}
    inner.parent, inner.again = outer, outer.b
    inner(1.0)
    assert [v.numpy() for v in outer.variables] == [2, 1, 1, 0]
    assert (outer.b.name, inner.name, outer.submodules) == ("outer/b:0", "stack", (inner,))
    assert len(outer.trainable_variables) == 3


def test_variables_that_are_made_later_are_restored_then(tmp_path):
    saved, fresh = Stack(), Stack()
    saved(0.0)
    saved.scales[0].assign(3.0), saved.shift.assign(4.0)
    path = tf.train.Checkpoint(net=saved).save(tmp_path / "ckpt")
    status = tf.train.Checkpoint(net=fresh).restore(path)
    with pytest.raises(AssertionError, match="net/shift"):
        status.assert_consumed()
    assert tf.function(fresh)(tf.constant(2.0)) == 10
    status.assert_consumed()


def test_a_manager_keeps_the_last_checkpoints_and_training_resumes_exactly(tmp_path):
    def start():
        w, adam = tf.Variable([1.0, 2.0]), tf.keras.optimizers.Adam(0.1)
        manager = tf.train.CheckpointManager(tf.train.Checkpoint(w=w, adam=adam), tmp_path, 2)
        manager.restore_or_initialize()
        return w, lambda: adam.minimize(lambda: tf.reduce_sum(w * w), [w]), manager

    w, step, manager = start()
    for _ in range(3):
        step(), manager.save()
    assert [pathlib.Path(path).name for path in manager.checkpoints] == ["ckpt-2", "ckpt-3"]
    resumed, next_step, manager = start()
    step(), next_step()
    assert resumed.numpy().tolist() == w.numpy().tolist() and manager.save().endswith("ckpt-4")


class Ruler(tf.Module):
    def __init__(self, note):
        super().__init__()
        self.parts = {"scales": ["text", tf.Variable(2.0)]}
        self.note = tf.saved_model.Asset(note)

    @tf.function
    def __call__(self, span, times=1, *, unit="m"):
        return Span(span.ends * self.parts["scales"][1] * times, unit)

    @tf.function(input_signature=[tf.TensorSpec([None], name="points")])
    def total(self, x):
        return {"sum": tf.reduce_sum(x) * self.parts["scales"][1]}


def test_a_saved_model_keeps_containers_assets_keywords_and_signatures(tmp_path):
    (tmp_path / "note.txt").write_text("kept")
    ruler = Ruler(tmp_path / "note.txt")
    ruler(Span([0.0])), ruler(Span([0.0]), 3, unit="km")
    tf.saved_model.save(ruler, tmp_path / "first", signatures=ruler.total)
    tf.saved_model.save(tf.saved_model.load(tmp_path / "first"), tmp_path / "second")
    loaded = tf.saved_model.load(tmp_path / "second")
    loaded.parts["scales"][1].assign(5.0)
    assert loaded(Span([1.0])) == Span([5.0])
    assert loaded(Span([1.0]), unit="km", times=3) == Span([15.0], "km")
    assert loaded.total([1, 2])["sum"] == loaded.total(x=np.array([3.0]))["sum"] == 15
    assert pathlib.Path(loaded.note.asset_path.numpy().decode()).read_text() == "kept"
    served = loaded.signatures["serving_default"]
    assert served.structured_input_signature == ((), {"points": tf.TensorSpec([None])})
    assert served(points=tf.ones([2]))["sum"] == 10
    with pytest.raises(ValueError, match="matching"):
        loaded(Span([1.0]), 2)


def test_a_graph_def_file_loads_as_a_signature(tmp_path):
    with tf.Graph().as_default() as graph:
        tf.square(tf.compat.v1.placeholder(tf.float32, name="x"), name="y")
    path = tf.compat.v1.train.write_graph(graph, tmp_path, "graph.pbtxt")
    assert tf.saved_model.load(path).signatures["serving_default"](x=3.0)["y"] == 9


def test_summaries_are_written_from_functions_too(tmp_path):
    with tf.summary.create_file_writer(tmp_path).as_default():
        tf.function(lambda x: tf.summary.scalar("traced_loss", x, step=1))(tf.constant(2.0))
    assert b"traced_loss" in next(tmp_path.iterdir()).read_bytes()


def test_a_function_that_calls_python_cannot_be_saved(tmp_path):
    module = tf.Module()
    module.f = tf.function(lambda: tf.py_function(lambda: 1, [], tf.int32), input_signature=[])
    with pytest.raises(ValueError, match="cannot save a function that uses a Python function"):
        tf.saved_model.save(module, tmp_path)


def test_loading_into_a_session_says_what_to_do_instead():
    with pytest.raises(NotImplementedError, match=r"tf.saved_model.load\('folder'"):
        tf.compat.v1.saved_model.load(None, ["serve"], "folder")
    assert tf.compat.v1.saved_model.load_v2 is tf.saved_model.load
    assert tf.compat.v1.saved_model.save is tf.saved_model.save
