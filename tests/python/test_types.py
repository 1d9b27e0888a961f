"""Extension types, dispatch, and the built-in composite values."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Mapping

import pytest

import tensorbrook as tf


class Masked(tf.experimental.BatchableExtensionType):
    values: tf.Tensor
    mask: tf.Tensor
    note: str | None = None

    def __validate__(self):
        self.values.shape.assert_is_compatible_with(self.mask.shape)


class Shelf(tf.experimental.ExtensionType):
    items: Mapping[str, Masked]
    below: tuple[Shelf, ...] = ()


@tf.experimental.dispatch_for_unary_elementwise_apis(Masked)
def masked_unary(op, x):
    return Masked(op(x.values), x.mask)


@tf.experimental.dispatch_for_api(tf.reduce_sum)
def masked_sum(input_tensor: Masked, axis=None, keepdims=False):
    return tf.reduce_sum(tf.where(input_tensor.mask, input_tensor.values, 0), axis, keepdims)


def sample():
    return Masked([1.0, -2.0, 3.0], [True, True, False])


def test_fields_are_converted_checked_and_frozen():
    shelf = Shelf({"a": sample()}, [Shelf({})])
    assert shelf.below == (Shelf({}),)
    with pytest.raises(TypeError, match=r"items\['a'\]"):
        Shelf({"a": 1})
    with pytest.raises(ValueError, match="incompatible"):
        Masked([1], [True, False])
    with pytest.raises(AttributeError):
        shelf.below = ()


def test_a_value_survives_a_function_a_copy_and_a_pickle():
    shelf = Shelf({"a": sample()}, [Shelf({"b": Masked(1, True, "x")})])
    for again in (tf.function(lambda s: s), copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))):
        assert again(shelf) == shelf and type(again(shelf).items) is type(shelf.items)
    assert shelf != Shelf({"a": sample()})


def test_a_subclass_may_call_its_bases_constructor():
    class Full(Masked):
        def __init__(self, values):
            super().__init__(values, tf.ones_like(values, tf.bool))

    assert tf.reduce_sum(Full([1, 2])) == 3


def test_specs_relax_and_batch():
    spec, longer = (tf.type_spec_from_value(Masked([0] * n, [True] * n)) for n in (1, 2))
    common = spec.most_specific_common_supertype([longer])
    assert common == Masked.Spec(
        tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.bool), None
    )
    assert spec.is_subtype_of(common) and not common.is_subtype_of(spec)
    assert spec._batch(4).mask.shape == [4, 1] and spec._batch(4)._unbatch() == spec


def test_dispatch_is_traced_and_differentiated():
    x = sample()
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.function(lambda x: tf.reduce_sum(tf.square(x)))(x)
    assert y == 5 and tape.gradient(y, x) == Masked([2.0, -4.0, 0.0], x.mask)


def test_a_handler_mirrors_our_signature_or_tensorflows():
    class Tagged(tf.experimental.ExtensionType):
        x: tf.Tensor

    @tf.experimental.dispatch_for_api(tf.zeros_like, {"input": Tagged})
    def tagged_zeros(input, dtype=None, name=None, layout=None):
        return name

    assert tf.zeros_like(Tagged(1), name="given") == "given"
    with pytest.raises(ValueError, match="signature"):
        tf.experimental.dispatch_for_api(tf.zeros_like, {"input": Tagged})(lambda input: input)


def test_only_a_batchable_type_has_rows():
    assert tf.map_fn(tf.abs, sample()) == tf.abs(sample())
    with pytest.raises(TypeError, match="Batchable"):
        tf.map_fn(lambda s: s, Shelf({"a": sample()}))


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
@pytest.mark.parametrize(
    "text, expected",
    [
        ("r * r + [[10], [20], [30]]", [[19, 11, 26], [], [31, 55]]),
        (
            "r[1:], r[-1], r[:, 1:], r[:, ::-1]",
            ([[], [1, 5]], [1, 5], [[1, 4], [], [5]], [[4, 1, 3], [], [5, 1]]),
        ),
        (
            "tf.reduce_sum(r), tf.reduce_sum(r, 0), tf.reduce_any(r > 4, -1)",
            (14, [4, 6, 4], [False, False, True]),
        ),
        ("tf.concat([r, r[::-1]], 1)", [[3, 1, 4, 1, 5], [], [1, 5, 3, 1, 4]]),
        ("tf.reduce_sum(tf.stack([r, r[:1]]), 2)", [[8, 0, 6], [8]]),
        (
            "tf.ragged.boolean_mask(r, r > 2), r.to_tensor(shape=[2, 4])",
            ([[3, 4], [], [5]], [[3, 1, 4, 0], [0] * 4]),
        ),
        ("tf.RaggedTensor.from_tensor(r.to_tensor(), padding=0)", [[3, 1, 4], [], [1, 5]]),
        ("tf.map_fn(lambda row: row[:1], r)", [[3], [], [1]]),
        ("tf.map_fn(tf.reduce_sum, r, fn_output_signature=tf.int32)", [8, 0, 6]),
        (
            "tf.sparse.to_dense(tf.sparse.transpose(tf.square(r.to_sparse())))",
            [[9, 0, 1], [1, 0, 25], [16, 0, 0]],
        ),
        ("tf.strings.split(['a b', ''])", [[b"a", b"b"], []]),
    ],
)
def test_ragged_and_sparse_tensors(text, expected, wrap):
    def plain(x):
        return x.to_list() if isinstance(x, tf.RaggedTensor) else x.numpy().tolist()

    result = wrap(lambda r: eval(text, {"tf": tf, "r": r}))(
        tf.ragged.constant([[3, 1, 4], [], [1, 5]])
    )
    assert tf.nest.map_structure(plain, result) == expected


@pytest.mark.parametrize("wrap", [lambda f: f, tf.function], ids=["eager", "traced"])
def test_the_rows_of_a_ragged_field_are_joined_again(wrap):
    class Text(tf.experimental.BatchableExtensionType):
        words: tf.RaggedTensor

    text = Text(tf.ragged.constant([[1, 2], [], [3]]))
    assert wrap(lambda t: tf.map_fn(lambda row: row, t))(text) == text


def test_nest_orders_dicts_by_key_and_checks_structures():
    structure = {"b": (1, [2]), "a": 3}
    assert tf.nest.flatten(structure) == [3, 1, 2]
    assert tf.nest.pack_sequence_as(structure, ["x", "z"] + [0]) == {
        "b": ("z", [0]),
        "a": "x",
    }
    with pytest.raises(TypeError):
        tf.nest.assert_same_structure([1], (1,))
    with pytest.raises(ValueError):
        tf.nest.map_structure(max, [1], [1, 2])


def test_dispatch_can_be_undone():
    class Box(tf.experimental.ExtensionType):
        inner: tf.Tensor
        dtype: tf.DType = tf.int32

    @tf.experimental.dispatch_for_api(tf.size, {"input": Box})
    def size(input, out_type=None):
        return 7

    assert tf.size(Box(1)) == 7 and not tf.is_tensor(Box(1))
    tf.experimental.unregister_dispatch_for(size)
    with pytest.raises(ValueError, match="convert"):
        tf.size(Box(1))
    with pytest.raises(ValueError, match="not registered"):
        tf.experimental.unregister_dispatch_for(size)


def test_a_shape_field_gains_and_loses_the_axis_of_a_batch():
    class Points(tf.experimental.BatchableExtensionType):
        shape: tf.TensorShape
        xy: tf.Tensor

    whole = Points([3], tf.ones([3, 2]))
    rows = tf.data.Dataset.from_tensor_slices(whole)
    assert [row.shape for row in rows] == [[], [], []]
    assert [batch.shape.as_list() for batch in rows.batch(2)] == [[None], [None]]
    assert [batch.shape for batch in rows.padded_batch(2, drop_remainder=True)] == [[2]]
    assert [row.shape for row in rows.batch(2).unbatch()] == [[], [], []]
    for apply in (tf.map_fn, tf.function(tf.map_fn)):
        assert apply(lambda row: Points(row.shape + [1], row.xy[None]), whole).shape == [3, 1]
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    (split,) = strategy.experimental_distribute_dataset(rows.batch(3, drop_remainder=True))
    assert [part.shape.as_list() for part in split.values] == [[None], [None]]


@pytest.mark.parametrize("function", [tf.nn.embedding_lookup, tf.unique, tf.linalg.qr])
def test_functions_made_of_other_ops_dispatch_too(function):
    class Box(tf.experimental.ExtensionType):
        inner: tf.Tensor

    tf.experimental.dispatch_for_api(function, {0: Box})(lambda *args: "taught")
    assert function(Box(1), 0) == "taught"
