"""Times what Python adds: the import, a small eager op, and a call of a small traced function.

usage: python_overhead.py [PYTHON_WITH_TENSORFLOW]

Each package is timed in a process of its own; a figure is the best of several rounds.
"""

import importlib
import json
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable


def measure(package: str) -> dict[str, float]:
    start = time.perf_counter()
    tf = importlib.import_module(package)
    seconds = {"import": time.perf_counter() - start}
    x, w = tf.ones([4, 4]), tf.Variable(tf.ones([4, 4]))
    layer = tf.function(lambda x: tf.tanh(tf.matmul(x, w) + 1.0))
    calls: dict[str, Callable[[], object]] = {
        "tf.add(x, x)": lambda: tf.add(x, x),
        "x * 2.0": lambda: x * 2.0,
        "traced call": lambda: layer(x),
    }
    for name, call in calls.items():
        call()
        seconds[name] = min(timeit.repeat(call, number=500, repeat=7)) / 500
    return seconds


def best_of(python: str, package: str, rounds: int = 3) -> dict[str, float]:
    command = [python, __file__, "--measure", package]
    # An installed package has its bytecode, so the first round may write that.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    runs = [
        json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        for _ in range(rounds)
    ]
    return {name: min(run[name] for run in runs) for name in runs[0]}


def main() -> None:
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2])))
        return
    ours = best_of(sys.executable, "tensorbrook")
    theirs = best_of(sys.argv[1], "tensorflow") if sys.argv[1:] else None
    for name, seconds in ours.items():
        line = f"{name:14}{seconds * 1e6:12,.1f} us"
        if theirs:
            line += f"   TensorFlow {theirs[name] * 1e6:12,.1f} us   1/{theirs[name] / seconds:.1f}"
        print(line)


if __name__ == "__main__":
    main()
