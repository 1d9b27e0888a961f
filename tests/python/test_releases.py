"""Files that a release stored open in every later one. See tests/releases/README.md."""

import collections
import os
import pathlib

import numpy as np
import pytest

import tensorbrook as tf

RELEASES = sorted((pathlib.Path(__file__).parents[1] / "releases").glob("*/python"))
ROW, LABEL = np.array([[1, -2]], "float32"), np.array([[-100]], "float32")

Sizes = collections.namedtuple("Sizes", "rows total")


class Level(tf.experimental.ExtensionType):
    __name__ = "releases.Level"
    values: tf.Tensor
    unit: str = "mV"


class Amplifier(tf.Module):
    def __init__(self, gain):
        super().__init__()
        self.gains = {"all": [tf.Variable(gain)]}

    @tf.function
    def __call__(self, level, times, *, unit="V"):
        values = level.values
        for _ in tf.range(times):
            values *= self.gains["all"][0]
        return Level(values, unit)

    @tf.function(input_signature=[tf.RaggedTensorSpec([None, None])])
    def measure(self, rows):
        return Sizes(rows.row_lengths(), tf.reduce_sum(rows))


def make_model():
    """Its gradient is always the same, so each step moves each weight by the learning rate."""
    dense = tf.keras.layers.Dense(1, kernel_initializer=tf.constant_initializer(0.5), name="out")
    model = tf.keras.Sequential([tf.keras.Input([2], name="x"), dense])
    model.compile(tf.keras.optimizers.Adam(0.25), "mae", ["mse"])
    return model


def write_files(folder):
    amplifier = Amplifier(3.0)
    amplifier(Level([2.0]), tf.constant(2))
    tf.saved_model.save(amplifier, folder / "module")
    model = make_model()
    model.fit(ROW, LABEL, verbose=0)
    model.save(folder / "keras")
    model.save_weights(folder / "weights/model")
    run = tf.train.Checkpoint(amplifier=amplifier, model=model, optimizer=model.optimizer)
    tf.train.CheckpointManager(run, folder / "checkpoint", 1).save()


def expect_to_resume(model):
    np.testing.assert_allclose(model.predict(ROW, verbose=0), [[-1.5]], atol=1e-4)
    assert model.optimizer.iterations.numpy() == 1
    # Only with the saved moments does the opposite gradient give so short a step: 0.25 / 19.
    assert list(model.fit(ROW, -LABEL, verbose=0).history) == ["loss", "mse"]
    np.testing.assert_allclose(model.weights[1].numpy(), [-0.25 + 0.25 / 19], atol=1e-4)


def check_files(folder):
    module = tf.saved_model.load(folder / "module")
    assert module(Level([2.0]), tf.constant(3)) == Level([54.0], "V")
    assert module.gains["all"][0].numpy() == 3
    sizes = module.measure(tf.ragged.constant([[1.0, 2.0], [], [4.0]]))
    assert sizes.rows.numpy().tolist() == [2, 0, 1] and sizes.total.numpy() == 7

    expect_to_resume(tf.keras.models.load_model(folder / "keras"))
    serve = tf.saved_model.load(folder / "keras").signatures["serving_default"]
    np.testing.assert_allclose(serve(x=tf.constant(ROW))["out"], [[-1.5]], atol=1e-4)

    model = make_model()
    model.load_weights(folder / "weights/model")
    np.testing.assert_allclose(model.weights[0].numpy(), [[0.25], [0.75]], atol=1e-4)

    amplifier, model = Amplifier(0.0), make_model()
    run = tf.train.Checkpoint(amplifier=amplifier, model=model, optimizer=model.optimizer)
    status = run.restore(tf.train.latest_checkpoint(folder / "checkpoint"))
    expect_to_resume(model)
    status.assert_consumed()
    assert amplifier.gains["all"][0].numpy() == 3


def test_the_files_of_this_version_open(tmp_path):
    folder = pathlib.Path(os.environ.get("BROOK_RELEASE_FOLDER", tmp_path)) / "python"
    assert not folder.exists(), "a release's files are never written again"
    write_files(folder)
    check_files(folder)


def test_the_first_release_is_kept():
    assert "0.1.0" in [folder.parent.name for folder in RELEASES]


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.parent.name)
def test_the_files_of_each_release_open(folder):
    check_files(folder)
