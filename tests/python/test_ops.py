"""The op API against NumPy, eagerly and traced."""

import inspect

import numpy as np
import pytest

import tensorbrook as tf

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.uniform(-1, 1, (3, 4)),
    "y": RANDOM.uniform(1, 2, (3, 4)),
    "m": RANDOM.uniform(-1, 1, (3, 3)) + 3 * np.eye(3),
    "c": RANDOM.uniform(-1, 1, (2, 4, 4, 3)),
    "i": np.int32([2, 0, 2, 1]),
}

# What to compute, and after "~" the same with NumPy, unless swapping the module is enough.
CASES = """
-x + y * 2 - x / y + y**x + abs(x) + x // y + x % y
2 - x + 1 / y + 2**x
(x > 0) & ~(y <= 1.5) | (x < -0.5) ^ (y >= 1.8)
(i & 1) | ~i ^ 5
i / 2
(i == 2) != (i == 1)
m @ x
x[1], x[-1, 2], x[::-1, 1:3], x[..., None, 0], x[i[0], i[3] :], x[x > 0], x[()]
tf.exp(x), tf.tanh(x), tf.sqrt(y), tf.sign(x), tf.round(x * 5), tf.maximum(x, 0)
tf.reshape(x, [2, -1]), tf.transpose(c), tf.transpose(c, [1, 0, 3, 2]), tf.expand_dims(x, 1)
tf.stack([x, y], 1), tf.tile(x, [2, 1]), tf.roll(x, 1, 1), tf.squeeze(x[:1])
tf.where(x > 0, x, 0), tf.pad(x, [[1, 0], [0, 2]]), tf.pad(x, [[1, 1], [2, 0]], "reflect")
tf.repeat(x, 2, 1), tf.repeat(i, i), tf.broadcast_to(i, [2, 4]), tf.cumsum(x, 1)
tf.sort(x), tf.sort(x, 0), tf.argsort(x), tf.argmax(x, 1), tf.searchsorted(tf.sort(i), i)
tf.tensordot(x, y, [[0], [0]]), tf.tensordot(m, x, 1), tf.tensordot(i, i, 0)
tf.einsum("ij,jk,lk->li", m, x, y), tf.einsum("ii", m)
tf.linspace(x[0], y[0], 5), tf.eye(2, 3), tf.zeros([2, 0]), tf.ones(3), tf.ones_like(i)
*tf.meshgrid(i, i[:2]), *tf.split(x, 2, 1)
tf.linalg.inv(m), tf.linalg.det(m), tf.linalg.solve(m, x), tf.linalg.pinv(x)
tf.linalg.norm(x), tf.linalg.norm(x, 1, 0), tf.linalg.norm(x, 2, (0, 1)), tf.linalg.norm(x, 3, 1)
tf.linalg.cholesky(m @ tf.transpose(m)), tf.linalg.eigvalsh(m + tf.transpose(m))
tf.reduce_sum(x), tf.reduce_max(x, 1) ~ x.sum(), x.max(1)
tf.reduce_mean(c, [1, 2], True) ~ c.mean((1, 2), keepdims=True)
tf.math.reduce_std(x, 0), tf.reduce_logsumexp(x, 1) ~ x.std(0), np.log(np.exp(x).sum(1))
tf.concat([x, y], 0), tf.gather(x, i, axis=1) ~ np.vstack([x, y]), x[:, i]
tf.range(1, 2, 0.25) ~ np.arange(1, 2, 0.25)
tf.gather_nd(x, [[1], [0], [3]], 1), tf.one_hot(i, 3) ~ x[range(3), [1, 0, 3]], np.eye(3)[i]
tf.sequence_mask(i), tf.math.bincount(i) ~ np.arange(2) < i[:, None], np.bincount(i)
tf.clip_by_value(x, 0, 0.5), tf.clip_by_norm(y, 1) ~ x.clip(0, 0.5), y / np.linalg.norm(y)
tf.saturate_cast(x * 900, tf.uint8) ~ np.uint8((x * 900).clip(0, 255))
tf.cast(y, tf.int32) ~ np.int32(y)
tf.nn.softmax(x, 0), tf.nn.silu(x) ~ np.exp(x) / np.exp(x).sum(0), x / (1 + np.exp(-x))
tf.nn.sparse_softmax_cross_entropy_with_logits(i[0], x[0]) ~ np.log(np.exp(x[0]).sum()) - x[0, 2]
tf.nn.conv2d(c, x[None, None], [1, 2, 2, 1], "SAME") ~ c[:, ::2, ::2] @ x
tf.nn.max_pool2d(c, 2, 2, "VALID") ~ c.reshape(2, 2, 2, 2, 2, 3).max((2, 4))
tf.nn.batch_normalization(x, *tf.nn.moments(x, [0]), None, None, 0) ~ (x - x.mean(0)) / x.std(0)
tf.linalg.svd(x)[0], tf.linalg.trace(m) ~ np.linalg.svd(x)[1], m.trace()
tf.signal.rfft(x), tf.math.angle(tf.complex(x, y)) ~ np.fft.rfft(x), np.arctan2(y, x)
tf.image.resize(c, [2, 2], "area") ~ c.reshape(2, 2, 2, 2, 2, 3).mean((2, 4))
tf.strings.length(tf.as_string(i * 5) + "!") ~ [3, 2, 3, 2]
tf.raw_ops.TopKV2(input=i, k=2).indices ~ [0, 2]
""".strip().splitlines()


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
@pytest.mark.parametrize("case", CASES)
def test_agrees_with_numpy(case, wrap):
    ours, _, theirs = case.partition(" ~ ")
    actual = wrap(lambda named: eval(f"[{ours}]", {"tf": tf}, named))(
        {name: tf.constant(array) for name, array in ARRAYS.items()}
    )
    expected = eval(f"[{theirs or ours}]", {"tf": np, "np": np}, ARRAYS)
    for got, wanted in zip(actual, expected, strict=True):
        assert got.shape == np.shape(wanted)
        np.testing.assert_allclose(got.numpy() * 1, np.asarray(wanted) * 1, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "value, dtype",
    [
        (1, tf.int32),
        (2**40, tf.int64),
        ([1, 2.5], tf.float32),
        ([[True]], tf.bool),
        (1j, tf.complex128),
        ([], tf.float32),
        (["é", b"\xff"], tf.string),
        (np.array([["a"]]), tf.string),
        (np.float64(1), tf.float64),
        ([np.float16(1), 2], tf.float16),
        (np.arange(6, dtype=">i2")[::-2], tf.int16),
        (range(3), tf.int32),
    ],
)
def test_a_value_keeps_its_shape_and_gets_tensorflows_dtype(value, dtype):
    tensor = tf.constant(value)
    assert (tensor.dtype, tensor.shape) == (dtype, np.shape(np.array(value, object)))
    assert dtype is tf.string or np.array_equal(tensor, value)


@pytest.mark.parametrize(
    "mistake, error",
    [
        (lambda: tf.constant([[1], [2, 3]]), ValueError),
        (lambda: tf.constant([1, "a"]), ValueError),
        (lambda: tf.constant(None), ValueError),
        (lambda: tf.constant(2**70), ValueError),
        (lambda: tf.constant(1.5, tf.int32), TypeError),
        (lambda: tf.constant(1) + 0.5, TypeError),
        (lambda: tf.constant([1])[[0.5]], TypeError),
        (lambda: tf.raw_ops.Neg(1.0), TypeError),
        (lambda: tf.constant(1) + tf.constant(1.0), tf.errors.InvalidArgumentError),
        (lambda: tf.ones(2) + tf.ones(3), tf.errors.InvalidArgumentError),
        (tf.function(lambda: tf.constant(1) + tf.constant(1.0)), TypeError),
        (tf.function(lambda: tf.ones(2) + tf.ones(3)), ValueError),
    ],
)
def test_a_mistake_raises_what_tensorflow_does(mistake, error):
    with pytest.raises(error):
        mistake()


def test_a_missing_name_says_so():
    for module in (tf, tf.nn, tf.raw_ops):
        with pytest.raises(AttributeError, match="Tensorbrook does not implement"):
            _ = module.Nothing


def test_made_functions_have_tensorflows_parameters_and_a_docstring():
    assert list(inspect.signature(tf.nn.relu).parameters) == ["features", "name"]
    assert tf.nn.relu(features=-1.0) == 0
    for module in (tf, tf.math, tf.nn, tf.linalg, tf.random):
        functions = [
            f for f in vars(module).values() if inspect.isfunction(f) and hasattr(f, "_api")
        ]
        assert functions and all(f.__doc__ for f in functions)


def test_a_seed_repeats_the_draws():
    def draws():
        tf.random.set_seed(7)
        return [tf.random.normal([2]).numpy().tolist() for _ in range(2)]

    first = draws()
    assert first == draws() and first[0] != first[1]


def test_variables_change_whole_or_in_part():
    v = tf.Variable([1, 2, 3, 4])
    before = v.read_value()
    v.assign_add([1] * 4).scatter_sub(tf.IndexedSlices([2], [0])).scatter_nd_update([[1]], [7])
    v[2:].assign([8, 9])
    assert (before.numpy().tolist(), v.numpy().tolist()) == ([1, 2, 3, 4], [0, 7, 8, 9])
    with pytest.raises(ValueError, match="shape"):
        v.assign([1])
