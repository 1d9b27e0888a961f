"""`tf.distribute`. Tests that take `strategy` also run as the ranks of an MPI job."""

import contextlib
import pathlib
import re

import numpy as np
import pytest

import tensorbrook as tf
from tensorbrook.distribute.experimental import Sharded, sharded_einsum

JOB = tf.distribute.MultiWorkerMirroredStrategy()
LOCAL = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1", "CPU:2"])


class Tally(tf.experimental.BatchableExtensionType):
    votes: tf.Tensor
    ward: str = "north"


@pytest.fixture(params=[JOB] if JOB.num_replicas_in_sync > 1 else [JOB, LOCAL])
def strategy(request):
    return request.param


@pytest.fixture(params=[lambda f: f, tf.function], ids=["eager", "traced"])
def wrap(request):
    return request.param


def test_structures_go_through_run_and_collectives(strategy, wrap):
    def on_replica(own, *, scale):
        context = tf.distribute.get_replica_context()
        assert tf.distribute.get_strategy() is strategy
        if context.replica_id_in_sync_group == 0:
            scale = scale * 2
        scaled = Tally(own.votes * scale)
        return context.all_reduce("SUM", scaled), {"all": context.all_gather(own.votes, 0)}, None

    n = strategy.num_replicas_in_sync
    own = strategy.experimental_distribute_values_from_function(
        lambda context: Tally([context.replica_id_in_sync_group + 1])
    )
    run = wrap(lambda x: strategy.run(on_replica, (x,), {"scale": tf.constant(10)}))
    total, joined, nothing = run(own)
    assert strategy.experimental_local_results(total)[-1] == Tally([5 * n * (n + 1) + 10])
    assert strategy.gather(joined["all"], 0).numpy().tolist() == [*range(1, n + 1)] * n
    assert strategy.reduce(tf.distribute.ReduceOp.SUM, own, axis=0) == Tally(n * (n + 1) // 2)
    assert nothing is None


@pytest.mark.parametrize("minimizes", [False, True])
def test_training_matches_one_process(strategy, wrap, minimizes):
    def trainer():
        table, w = tf.Variable(tf.linspace(0.0, 1.0, 5)), tf.Variable(0.5)
        optimizer = tf.keras.optimizers.Adam(0.1)

        def train(ids, y):
            with tf.GradientTape() as tape:
                loss = tf.nn.compute_average_loss(tf.square(tf.gather(table, ids) * w - y))
                loss += tf.nn.scale_regularization_loss(w * w)
            if minimizes:
                optimizer.minimize(loss, [table, w], tape)
            else:
                gradients = tape.gradient(loss, [table, w])
                optimizer.apply_gradients(zip(gradients, [table, w], strict=True))
            return loss

        return train, table

    alone, expected = trainer()
    with strategy.scope():
        train, actual = trainer()
    step = wrap(lambda *parts: strategy.reduce("SUM", strategy.run(train, parts), axis=None))
    batches = tf.data.Dataset.from_tensor_slices((tf.range(11) % 5, tf.range(11.0))).batch(5)
    for whole, parts in zip(
        batches, strategy.experimental_distribute_dataset(batches), strict=True
    ):
        np.testing.assert_allclose(step(*parts), alone(*whole), rtol=1e-5)
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_variables_aggregate_and_own_datasets_end_together(strategy):
    with strategy.scope():
        assert tf.distribute.in_cross_replica_context()
        rows = tf.Variable(0, aggregation=tf.VariableAggregation.SUM)
        mean = tf.keras.metrics.Mean()

    def count(x):
        rows.assign_add(tf.size(x))
        mean.update_state(x)

    def own(context):
        return tf.data.Dataset.range(context.input_pipeline_id + 1).batch(2)

    for parts in strategy.distribute_datasets_from_function(own):
        strategy.run(count, (parts,))
    seen = [j for i in range(strategy.num_replicas_in_sync) for j in range(i + 1)]
    assert int(rows) == len(seen) and float(mean.result()) == pytest.approx(np.mean(seen))


def test_only_the_chief_writes_checkpoints(strategy, tmp_path):
    with strategy.scope():
        checkpoint = tf.train.Checkpoint(w=tf.Variable(2.0))
    assert checkpoint.save(tmp_path / "step").endswith("step-1")
    assert any(tmp_path.iterdir()) == strategy.is_chief


def test_fit_refuses_to_let_ranks_drift_apart(strategy):
    with strategy.scope():
        model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
        model.compile("sgd", "mse")
    spans_ranks = strategy is JOB and JOB.num_replicas_in_sync > 1
    with pytest.raises(NotImplementedError) if spans_ranks else contextlib.nullcontext():
        model.fit(np.ones((4, 2)), np.ones((4, 1)), verbose=0)


def test_sparse_values_stay_sparse(strategy):
    def rows():
        own = tf.IndexedSlices([[2.0]], [1], [3, 1])
        return own, tf.distribute.get_replica_context().all_reduce("SUM", own)

    own, summed = strategy.run(rows)
    mean = strategy.reduce("MEAN", own, axis=None)
    n = strategy.num_replicas_in_sync
    np.testing.assert_allclose(tf.convert_to_tensor(mean), [[0], [2], [0]], rtol=1e-6)
    assert strategy.experimental_local_results(summed)[0].indices.numpy().tolist() == [1] * n


def test_sharded_einsum_and_its_gradient(strategy):
    a, b = np.arange(14.0).reshape(2, 7), np.arange(21.0).reshape(7, 3)

    def contract():
        left, right = Sharded.from_whole(a, 1), Sharded.from_whole(b, 0)
        with tf.GradientTape() as tape:
            tape.watch(left.local)
            product = sharded_einsum("ij,jk->ik", left, right).whole()
        return product, Sharded(tape.gradient(product, left.local), a.shape, 1).whole()

    product, slope = strategy.experimental_local_results(strategy.run(contract))[-1]
    assert np.array_equal(product, a @ b) and np.array_equal(slope, np.ones((2, 3)) @ b.T)


def test_an_exception_in_one_replica_comes_out_of_run():
    def fail_in_one():
        context = tf.distribute.get_replica_context()
        if context.replica_id_in_sync_group == 1:
            raise KeyError("mine")
        context.all_reduce("SUM", 1.0)

    with pytest.raises(KeyError, match="mine"):
        LOCAL.run(fail_in_one)
    assert not tf.distribute.has_strategy()
    with pytest.raises(ValueError, match="distinct CPUs"):
        tf.distribute.MirroredStrategy(["GPU:0"])


def test_the_manual_trains():
    page = (pathlib.Path(__file__).parents[2] / "docs/distributed.md").read_text()
    names = {"tf": tf}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    assert float(names["w"]) == pytest.approx(3, abs=1e-3)
