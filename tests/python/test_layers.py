"""Layers and models."""

import pathlib
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tensorbrook as tf
from tensorbrook import keras
from tensorbrook.keras import layers

X = np.random.RandomState(0).uniform(-1, 1, (64, 2))
LABELS = (X[:, 0] > X[:, 1]).astype(np.int32)


class Pair(tf.experimental.BatchableExtensionType):
    __name__ = "tests.Pair"
    left: tf.Tensor
    right: tf.Tensor


@pytest.fixture(autouse=True)
def _start_over():
    keras.backend.clear_session()
    tf.random.set_seed(1)


def classifier(optimizer="adam"):
    hidden = layers.Dense(8, "tanh", kernel_regularizer="l2", input_shape=[2])
    model = keras.Sequential([hidden, layers.BatchNormalization(), layers.Dense(2)])
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(True), ["accuracy"])
    return model


def test_fit_learns_validates_and_reports(capsys):
    model = classifier(keras.optimizers.Adam(0.05))
    logs = model.fit(X, LABELS, 16, epochs=15, validation_split=0.25).history
    assert list(logs) == ["loss", "accuracy", "val_loss", "val_accuracy"]
    assert max(logs["accuracy"]) > 0.9 and min(logs["loss"]) < logs["loss"][0] / 2
    assert re.search(r"Epoch 15/15.*3/3.*val_accuracy", capsys.readouterr().out)
    each = keras.losses.sparse_categorical_crossentropy(LABELS, model.predict(X, verbose=0), True)
    expected = np.mean(each) + 0.01 * np.sum(model.layers[0].kernel.numpy() ** 2)
    assert_allclose(model.evaluate(X, LABELS, 24, verbose=0)[0], expected, rtol=1e-5)


def test_a_loaded_model_trains_on_as_the_saved_one_does(tmp_path):
    model = classifier()
    model.fit(X, LABELS, verbose=0)
    model.save(tmp_path)
    loaded = keras.models.load_model(tmp_path)
    for one in (model, loaded):
        one.train_on_batch(X, LABELS)
    assert_allclose(loaded.test_on_batch(X, LABELS), model.test_on_batch(X, LABELS), rtol=1e-5)
    assert_allclose(loaded.get_layer("dense")(X), model.layers[0](X), atol=1e-5)
    served = tf.saved_model.load(tmp_path).signatures["serving_default"]
    assert served(dense_input=X)["dense_1"].shape == [64, 2]
    with pytest.raises(ValueError, match="SavedModel"):
        model.save(tmp_path / "model.keras")


def test_frozen_layers_stay_and_callbacks_stop_training():
    model = classifier()
    model.layers[0].trainable = model.layers[1].trainable = False
    before = model.get_weights()
    stop = keras.callbacks.EarlyStopping("loss", min_delta=10, patience=2)
    rate = keras.callbacks.LearningRateScheduler(lambda epoch: 0.5**epoch)
    history = model.fit(X, LABELS, epochs=9, verbose=0, callbacks=[stop, rate])
    assert history.history["lr"] == [1, 0.5, 0.25]
    changed = [not np.array_equal(a, b) for a, b in zip(before, model.get_weights(), strict=True)]
    assert changed == [False] * 6 + [True] * 2


def test_a_functional_model_takes_ops_fields_and_a_loss_for_each_output():
    pair = keras.Input(type_spec=Pair.Spec(tf.TensorSpec([None, 2]), tf.TensorSpec([None, 2])))
    shared = layers.Dense(1, kernel_initializer="ones", name="total")
    gap = layers.Lambda(tf.abs, name="gap")(tf.reduce_max(pair.left - pair.right, 1)[:, None])
    swapped = layers.Lambda(lambda p: Pair(p.right, p.left))(pair)
    model = keras.Model(pair, [shared(pair.left), gap])
    model.compile("sgd", {"total": "mse", "gap": "mae"}, loss_weights=[1, 10])
    data = Pair([[1.0, 2.0]] * 3, [[0.0, 0.0]] * 3)
    logs = model.evaluate(data, [np.zeros(3), np.ones(3)], verbose=0, return_dict=True)
    assert logs == {"loss": 19, "total_loss": 9, "gap_loss": 1}
    assert keras.Model(pair, swapped).predict(data, 2, verbose=0) == Pair(data.right, data.left)
    with pytest.raises(ValueError, match="disconnected"):
        keras.Model(keras.Input([1]), gap)


@pytest.mark.parametrize(
    "last", [layers.LSTM, layers.GRU, lambda _: layers.GlobalAveragePooling1D()]
)
def test_padding_is_masked_through_a_model(last):
    ids = keras.Input([None], dtype="int32")
    x = layers.Embedding(5, 4, mask_zero=True)(ids)
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 3)(x, x) * 0)
    x = layers.Add()([x, layers.Embedding(5, 4, mask_zero=True)(ids)])
    model = keras.Model(ids, last(3)(layers.Dropout(0.5)(x)))
    assert_allclose(model(np.array([[1, 2, 0, 0]])), model(np.array([[1, 2]])), atol=1e-6)


def test_shapes_and_sizes_of_a_convolutional_model():
    model = keras.Sequential(
        [layers.Conv2D(4, 3, activation="relu"), layers.MaxPool2D(), layers.Flatten()]
    )
    model.build([None, 8, 8, 1])
    lines = []
    model.summary(print_fn=lines.append)
    assert (model.output_shape, model.count_params()) == ((None, 36), 40)
    assert re.match(r"conv2d \(Conv2D\) +\(None, 6, 6, 4\) +40", lines[3])


class Gate(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner, self.drop = layers.Dense(1, kernel_constraint="non_neg"), layers.Dropout(0.5)

    def call(self, x):
        self.add_loss(tf.reduce_sum(x))
        if tf.reduce_sum(x) < 0:
            x = -x
        return self.drop(self.inner(x))


def test_a_subclass_is_converted_restored_late_and_told_of_training(tmp_path):
    model, fresh, x = Gate(), Gate(), np.ones((50, 1))
    model.compile(keras.optimizers.SGD(1.0), "mse")
    assert model.fit(x, -9 * x, 50, verbose=0).history["loss"][0] > 50
    assert model.inner.kernel.numpy() == 0
    model.save_weights(tmp_path / "weights")
    fresh.load_weights(tmp_path / "weights")
    assert_allclose(fresh.predict(-x, verbose=0), model(x))
    assert [float(loss) for loss in model.losses] == [50]
    assert len(np.unique(model(x, training=True))) == 2


def test_what_is_missing_says_so():
    with pytest.raises(AttributeError, match="does not implement"):
        _ = layers.ConvLSTM3D
    with pytest.raises(ValueError, match="nadam"):
        keras.optimizers.get("nadam")


@pytest.mark.parametrize("page", ["keras.md", "python-models.md"])
def test_the_examples_of_the_manual_run(page, tmp_path, monkeypatch):
    text = (pathlib.Path(__file__).parents[2] / "docs" / page).read_text()
    blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    assert blocks
    exec("\n".join(blocks), {"__name__": "manual"})


def test_einsum_dense_finds_the_shapes_of_its_weights():
    layer = layers.EinsumDense(
        "btf,fhk->bthk", (None, 2, 3), bias_axes="h", bias_initializer="ones"
    )
    x = np.float32(X).reshape(4, 16, 2)
    y = layer(x)
    assert [w.shape for w in layer.weights] == [(2, 2, 3), (2, 1)]
    assert_allclose(y, np.tensordot(x, layer.kernel.numpy(), 1) + 1, atol=1e-5)
    with pytest.raises(ValueError, match="'z'"):
        layers.EinsumDense("ab,bz->ac", 2)(X)


def test_elu_takes_its_alpha():
    assert_allclose(keras.activations.elu([-1.0, 2.0], 0.5), [np.expm1(-1) / 2, 2], 1e-6)


def test_dense_takes_composites_and_a_type_that_taught_matmul():
    class Doubled(tf.experimental.BatchableExtensionType):
        half: tf.Tensor
        shape = property(lambda self: self.half.shape)

    @tf.experimental.dispatch_for_api(tf.matmul, {"a": Doubled})
    def matmul(a, b, *args, **kwargs):
        return tf.matmul(2 * a.half, b)

    x, dense = np.float32(X), layers.Dense(3, "relu", bias_initializer="ones")
    assert_allclose(dense(Doubled(x / 2)), dense(x), atol=1e-6)
    assert_allclose(dense(tf.sparse.from_dense(x)), dense(x), atol=1e-6)
    assert_allclose(dense(tf.RaggedTensor.from_row_lengths(x, [60, 4])).flat_values, dense(x))
    model = keras.Sequential([keras.Input(type_spec=Doubled.Spec(tf.TensorSpec([None, 2]))), dense])
    model.compile("sgd", "mse")
    losses = model.fit(Doubled(x), np.zeros((64, 3)), epochs=2, verbose=0).history["loss"]
    assert losses[1] < losses[0]
