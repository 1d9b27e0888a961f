"""Datasets and their iterators."""

import itertools

import pytest

import tensorbrook as tf

Dataset = tf.data.Dataset


def listed(dataset):
    return [tf.nest.map_structure(lambda x: x.tolist(), x) for x in dataset.as_numpy_iterator()]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda d: d.map(lambda i: i if i > 1 else -i), [0, -1, 2, 3]),
        (lambda d: d.filter(lambda i: i % 2 == 1).repeat(2), [1, 3, 1, 3]),
        (lambda d: d.skip(1).batch(2).prefetch(tf.data.AUTOTUNE), [[1, 2], [3]]),
        (lambda d: d.shard(2, 0).concatenate(d.take(1)).enumerate(), [(0, 0), (1, 2), (2, 0)]),
        (lambda d: d.flat_map(Dataset.range), [0, 0, 1, 0, 1, 2]),
        (lambda d: Dataset.zip({"a": d, "b": d.skip(3)}), [{"a": 0, "b": 3}]),
        (
            lambda d: d.map(tf.range).skip(1).take(2).padded_batch(2, [3], 9),
            [[[0, 9, 9], [0, 1, 9]]],
        ),
    ],
)
def test_stages(change, expected):
    assert listed(change(Dataset.range(4))) == expected


def test_a_seeded_shuffle_repeats_and_differs_between_passes():
    first, second = (Dataset.range(20).shuffle(20, seed=1) for _ in range(2))
    order = listed(first)
    assert sorted(order) == list(range(20)) and order == listed(second) != listed(first)
    assert len(first) == 20 and first.repeat().cardinality() == tf.data.INFINITE_CARDINALITY


def test_only_a_whole_pass_is_cached():
    starts = []

    def numbers():
        starts.append(None)
        yield from (1, 2)

    cached = Dataset.from_generator(numbers, output_signature=tf.TensorSpec([], tf.int32)).cache()
    assert [listed(cached.take(1)), listed(cached), listed(cached)] == [[1], [1, 2], [1, 2]]
    assert len(starts) == 2


def test_a_generator_may_raise_or_be_left_while_it_is_prefetched():
    with pytest.raises(ZeroDivisionError):
        list(Dataset.from_generator(lambda: (1 // i for i in (1, 0)), tf.int32))
    endless = Dataset.from_generator(itertools.count, tf.int64, []).prefetch(4)
    assert [int(next(iter(endless))) for _ in range(20)] == [0] * 20


def test_one_trace_serves_all_iterators_and_datasets_reduce_in_functions():
    numbers = Dataset.range(1, 5)
    add_two = tf.function(lambda iterator: next(iterator) + next(iterator))
    assert [add_two(iter(numbers)), add_two(iter(numbers.skip(2)))] == [3, 7]
    assert add_two.experimental_get_tracing_count() == 1

    def product():
        return numbers.reduce(tf.constant(1, tf.int64), tf.multiply)

    assert product() == tf.function(product)() == 24


def test_a_function_makes_datasets_from_its_arguments():
    @tf.function
    def total(x, count):
        result = 0.0
        for batch in Dataset.from_tensor_slices(x).map(tf.square).batch(2):
            result += tf.reduce_max(batch)
        for _ in Dataset.range(count):
            result += 100.0
        return result

    assert total(tf.constant([1.0, 2.0, 3.0]), tf.constant(1)) == 113
    assert total(tf.constant([1.0, 0.0, 2.0]), tf.constant(2)) == 205
    with pytest.raises(NotImplementedError, match="outside the function"):
        tf.function(lambda n: Dataset.zip(Dataset.range(n), Dataset.range(n)))(tf.constant(1))
