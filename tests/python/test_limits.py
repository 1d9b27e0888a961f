"""Running out of memory, and names that come from a file."""

import os
import subprocess
import sys

import pytest

import tensorbrook as tf

# Each way to run asks for too much, and then for little.
EXHAUSTING = """
import resource, sys
import tensorbrook as tf

def total(n):
    return tf.reduce_sum(tf.cumsum(tf.fill([n], 0.0)) + 1.0)

def joined(n):
    return tf.strings.length(tf.strings.reduce_join(tf.fill([n // 2**10], "x" * 2**10)))

runs = [total, tf.function(total), joined, tf.function(joined)]
with tf.Graph().as_default():
    size = tf.compat.v1.placeholder(tf.int32, [])
    session, result = tf.compat.v1.Session(), total(size)
runs.append(lambda n: session.run(result, {size: n.numpy()}))

assert float(total(tf.constant(2**20))) == 2**20  # Starts the threads.
if sys.argv[1] == "address space":
    held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + 2**26, resource.RLIM_INFINITY))
for run in runs:
    try:
        run(tf.constant(2**30))
        sys.exit("it fitted")
    except tf.errors.ResourceExhaustedError:
        assert float(run(tf.constant(2**12))) == 2**12
"""


@pytest.mark.parametrize("limit", ["process", "address space"])
def test_running_out_of_memory_is_an_error_and_everything_still_works(limit):
    setting = {"BROOK_MEMORY_LIMIT": "150M"} if limit == "process" else {}
    command = [sys.executable, "-c", EXHAUSTING, limit]
    subprocess.run(command, env=os.environ | setting, check=True, timeout=120)


def test_a_name_finds_what_a_module_offers_and_none_of_its_helpers():
    assert tf.keras.activations.get("tanh") is tf.tanh
    assert tf.keras.metrics.get("mse") is tf.keras.losses.mse
    for name in ("find_named", "Tensor", "Layer", "get", "tf"):
        with pytest.raises(ValueError, match="Unknown name"):
            tf.keras.metrics.get(name)
