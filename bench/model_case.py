"""A model to race, and the runs to give it: a folder with a file `case.json`.

    {"saved_model": "model",               or "graph_file": "graph.pb"
     "runs": [{"targets": ["init"]},
              {"feeds": {"x:0": {"npy": "x.npy"}}, "fetches": ["y:0"], "targets": []}],
     "bench_run": 1}

Run number `bench_run`, by default 0, is timed, after each run before it was done once. A feed is
{"npy": FILE}, or has a "dtype", a "shape", and either "uniform": [LOW, HIGH] and a "seed", or
"data": its bytes in base64, or a list of such for strings. Paths are relative to the folder.
"""

import base64
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass
class Run:
    feeds: dict[str, Array]
    fetches: list[str]
    targets: list[str]


@dataclass
class ModelCase:
    path: Path  # Of the SavedModel's folder, or of the GraphDef.
    tags: list[str]
    runs: list[Run]  # The last is timed.


def read_feed(spec: dict[str, Any], folder: Path) -> Array:
    if "npy" in spec:
        return np.asarray(np.load(folder / spec["npy"]))
    dtype, shape = spec["dtype"], spec["shape"]
    if "uniform" in spec:
        low, high = spec["uniform"]
        return np.asarray(np.random.RandomState(spec["seed"]).uniform(low, high, shape), dtype)
    if dtype == "string":
        return np.array([base64.b64decode(text) for text in spec["data"]], object).reshape(shape)
    return np.frombuffer(base64.b64decode(spec["data"]), dtype).reshape(shape)


def read_case(folder: Path) -> ModelCase:
    case = json.loads((folder / "case.json").read_text())
    runs = [
        Run(
            {name: read_feed(spec, folder) for name, spec in run.get("feeds", {}).items()},
            run.get("fetches", []),
            run.get("targets", []),
        )
        for run in case["runs"][: case.get("bench_run", 0) + 1]
    ]
    path = folder / (case.get("saved_model") or case["graph_file"])
    return ModelCase(path, case.get("tags", ["serve"]), runs)
