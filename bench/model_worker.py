"""One engine's side of model_race.py, which starts it as `model_worker.py ENGINE [LIBRARY]`.

It answers each line of tab-separated fields with a line of numbers, or with "error" and why:

    prepare FOLDER    the seconds to load and run once, then the sum of magnitudes of each result
    time SECONDS      the seconds for one run, from at least that long, then the peak bytes held
"""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from model_case import Array, ModelCase, read_case
from model_session import Session, config_proto
from race_worker import seconds_each

THREADS = len(os.sched_getaffinity(0))
Started = tuple[list[Array], Callable[[], object]]


def start_session(engine: str, library: str, case: ModelCase) -> Started:
    """TensorFlow's own kernels are fastest on the calling thread, and oneDNN's on its scheduler."""
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(engine == "onednn"))
    session = Session(library, case, config_proto(THREADS, runs_ops_inline=engine != "onednn"))
    return [session.start(run) for run in case.runs][-1]


def start_litert(case: ModelCase) -> Started:
    lite = importlib.import_module("tensorflow").lite
    model = lite.TFLiteConverter.from_saved_model(str(case.path), tags=set(case.tags)).convert()
    interpreter = lite.Interpreter(model_content=model, num_threads=THREADS)
    feeds = case.runs[-1].feeds
    inputs = {entry["index"]: feeds[entry["name"]] for entry in interpreter.get_input_details()}
    for index, array in inputs.items():
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in inputs.items():
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    outputs = interpreter.get_output_details()
    return [interpreter.get_tensor(entry["index"]) for entry in outputs], interpreter.invoke


def start_onnx(case: ModelCase) -> Started:
    run = case.runs[-1]
    if case.path.is_dir():
        source = ["--saved-model", str(case.path), "--tag", ",".join(case.tags)]
        saved = importlib.import_module("tensorflow.python.tools.saved_model_utils")
        graph = saved.get_meta_graph_def(str(case.path), ",".join(case.tags))
        inputs = graph.signature_def["serving_default"].inputs
        feeds = {key: run.feeds[entry.name] for key, entry in inputs.items()}
    else:
        shaped = (name + (str(list(x.shape)) if x.ndim else "") for name, x in run.feeds.items())
        inputs = ",".join(shaped).replace(", ", ",")
        names = ("--inputs", inputs, "--outputs", ",".join(run.fetches))
        source, feeds = ["--graphdef", str(case.path), *names], run.feeds
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = THREADS
    with tempfile.TemporaryDirectory() as folder:
        file = f"{folder}/model.onnx"
        convert = [sys.executable, "-m", "tf2onnx.convert", "--opset", "17", "--output", file]
        subprocess.run([*convert, *source], check=True, timeout=180)
        session = runtime.InferenceSession(file, options)
    return session.run(None, feeds), lambda: session.run(None, feeds)


def start(engine: str, library: str, case: ModelCase) -> Started:
    if library:
        return start_session(engine, library, case)
    if any(run.targets for run in case.runs):
        raise ValueError("it runs only inference")
    return start_litert(case) if engine == "litert" else start_onnx(case)


def peak_memory() -> int:
    """Unlike getrusage, this does not count the process that started this one."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def main(engine: str, library: str = "") -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints stays out of the replies.
    again: Callable[[], object] = list
    for line in sys.stdin:
        verb, argument = line.rstrip("\n").split("\t")
        try:
            if verb == "time":
                seconds = seconds_each(again, float(argument))
                reply = f"{seconds} {peak_memory()}"
            else:
                case = read_case(Path(argument))
                began = time.perf_counter()
                results, again = start(engine, library, case)
                seconds = time.perf_counter() - began
                sums = (np.abs(y).sum(dtype=float) for y in results if y.dtype == "float32")
                reply = " ".join(map(str, [seconds, *sums]))
        except Exception as error:  # An engine that cannot run a model is left out of its race.
            reply = "error " + repr(error)[:200]
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
