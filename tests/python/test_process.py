"""Living with other libraries, threads, signals and forks; and the command and the manual."""

import os
import pathlib
import re
import runpy
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import opt_einsum
import pytest

import tensorbrook as tf


def test_views_share_memory_and_copies_do_not():
    array = np.arange(6.0).reshape(2, 3)
    shared, copied = tf.experimental.dlpack.from_dlpack(array), tf.constant(array)
    for view in (np.asarray(shared), np.from_dlpack(shared)):
        assert np.shares_memory(view, array) and np.array_equal(view, array)
    assert not np.asarray(shared).flags.writeable
    assert not np.shares_memory(shared.numpy(), array) and not np.shares_memory(copied, array)
    assert np.array_equal(tf.experimental.dlpack.from_dlpack(array.T), array.T)


def test_a_capsule_outlives_its_tensor():
    capsule = tf.experimental.dlpack.to_dlpack(tf.constant([1.5], tf.bfloat16))
    back = tf.experimental.dlpack.from_dlpack(capsule)
    assert back.dtype is tf.bfloat16 and float(back) == 1.5


def test_einsum_reads_numpy_arrays_with_any_strides():
    a = np.random.default_rng(0).random((6, 5))
    for left in (a, a[::-2], np.asfortranarray(a), np.broadcast_to(a[0], (4, 5))):
        np.testing.assert_allclose(tf.einsum("ij,jk->ik", left, a.T), left @ a.T)
    by_backend = opt_einsum.contract("ij,kj,kl,ml->mi", a, a, a, a, backend="tensorbrook")
    np.testing.assert_allclose(by_backend, (a @ a.T @ a @ a.T).T)


def test_another_thread_runs_during_an_endless_run_and_ctrl_c_ends_it():
    @tf.function
    def count(n, step):
        while n < 10:
            n += step
        return n

    assert count(tf.constant(0), tf.constant(1)) == 10
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        count(tf.constant(0), tf.constant(0))
    assert count(tf.constant(0), tf.constant(3)) == 12


def test_threads_share_a_function_and_its_traces():
    f = tf.function(lambda x, key: tf.py_function(tf.square, [x], tf.int32))
    keys = [object(), object()]
    with ThreadPoolExecutor(4) as pool:
        squares = pool.map(lambda n: int(f(tf.constant(n), keys[n % 2])), range(200))
    assert list(squares) == [n * n for n in range(200)] and f.experimental_get_tracing_count() == 2


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_computes_with_threads_of_its_own():
    big = tf.ones([300, 300])
    product = tf.function(lambda: (big @ big)[0, 0])
    assert product() == 300
    if (child := os.fork()) == 0:
        os._exit(int(product() + (big @ big)[0, 0] != 600))
    assert os.waitpid(child, 0)[1] == 0


def test_the_package_runs_the_command():
    command = [sys.executable, "-m", "tensorbrook", "show", "no such model"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "no such model" in done.stderr


def test_the_manuals_example_runs(tmp_path):
    manual = pathlib.Path(__file__).parents[2] / "docs" / "python.md"
    (example,) = re.findall(r"```python\n(.*?)```", manual.read_text(), re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    assert runpy.run_path(str(tmp_path / "example.py"))["y"] == 5.5
