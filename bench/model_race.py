"""Times whole models in Tensorbrook and in other engines, on the same inputs, and compares results.

    python bench/model_race.py FOLDER... --peer tensorflow=/env/lib/libtensorflow.so \\
        --peer onednn=/env/lib/libtensorflow.so --peer litert=/env/bin/python --peer onnx

Each FOLDER is a suite, with a folder for each model as model_case.py describes. `tensorflow` and
`onednn` are given TensorFlow's C library, and are called as Tensorbrook is: through the C API,
from Python, whose call is part of each time. `litert` is given a Python with TensorFlow, and `onnx`
one with tf2onnx and onnxruntime too; they run the models that their converters can translate.

Each engine has a fresh process for each model. They take turns, and the best round counts. Each
suite's figures go to OUT/SUITE.json. OUT/models.md and OUT/models.svg show all the suites there.
"""

import argparse
import contextlib
import json
import math
import re
import sys
from pathlib import Path

import model_report as report
from model_report import Figures, Race
from race import BENCH, Worker, WorkerError
from race_report import SUBJECT, duration_text

C_ENGINES = (SUBJECT, "tensorflow", "onednn")


def command_of(engine: str, path: str) -> list[str]:
    script = str(BENCH / "model_worker.py")
    if engine not in C_ENGINES:
        return [path or sys.executable, script, engine]
    # A library of a conda environment loads only in that environment's Python.
    library = Path(path).absolute()
    is_conda = (library.parent.parent / "conda-meta").is_dir()
    python = str(library.parent.parent / "bin/python") if is_conda else sys.executable
    return [python, script, engine, str(library)]


def agrees(own: list[float], other: list[float]) -> bool:
    """A converted model may give further results, and in another order."""
    return all(any(math.isclose(a, b, rel_tol=2e-3) for b in other) for a in own)


def prepare(workers: dict[str, Worker], folder: Path) -> dict[str, float]:
    """Returns the starting time of each engine that gives Tensorbrook's results."""
    replies = {SUBJECT: workers[SUBJECT].ask("prepare", folder)}
    for engine in [engine for engine in workers if engine != SUBJECT]:
        try:
            reply = workers[engine].ask("prepare", folder)
        except WorkerError as error:
            print(f"  {engine} cannot run {folder.name}: {error}", file=sys.stderr)
            continue
        if agrees(replies[SUBJECT][1:], reply[1:]):
            replies[engine] = reply
        elif engine in C_ENGINES:
            raise WorkerError(f"Tensorbrook's results for {folder.name} are not {engine}'s")
        else:
            print(f"  {engine} gives other results for {folder.name}", file=sys.stderr)
    return {engine: reply[0] for engine, reply in replies.items()}


def race_model(commands: dict[str, list[str]], folder: Path, rounds: int, budget: float) -> Race:
    with contextlib.ExitStack() as stack:
        workers = {
            engine: stack.enter_context(contextlib.closing(Worker(command)))
            for engine, command in commands.items()
        }
        race = {
            engine: Figures(seconds=math.inf, start=start, memory=0)
            for engine, start in prepare(workers, folder).items()
        }
        for _ in range(rounds):
            for engine, figures in race.items():
                seconds, figures["memory"] = workers[engine].ask("time", budget)
                figures["seconds"] = min(figures["seconds"], seconds)
    return race


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    peers = [engine for engine in report.TITLES if engine != SUBJECT]
    add("suites", nargs="+", metavar="[NAME=]FOLDER")
    add("--peer", action="append", default=[], metavar="NAME[=PATH]", help=", ".join(peers))
    add("--library", type=Path, default=BENCH.parent / "build/libbrook.so")
    add("--out", type=Path, default=BENCH.parent / "build/model_race")
    add("--skip", default="^$", metavar="PATTERN", help="leave out the models with such names")
    add("--rounds", type=int, default=3)
    add("--budget", type=float, default=0.3, help="the least seconds of an engine's turn")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for engine, _, path in (peer.partition("=") for peer in arguments.peer):
        if engine not in peers:
            parser.error(f"unknown peer {engine}: choose from {', '.join(peers)}")
        if engine in C_ENGINES and not path:
            parser.error(f"give the library too: {engine}=/path/to/libtensorflow.so")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    commands = {SUBJECT: command_of(SUBJECT, arguments.library)}
    for engine, _, path in (peer.partition("=") for peer in arguments.peer):
        commands[engine] = command_of(engine, path)
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    for name, _, path in (suite.rpartition("=") for suite in arguments.suites):
        suite = Path(path).resolve()
        folders = [file.parent for file in sorted(suite.glob("*/case.json"))]
        if not folders:
            raise WorkerError(f"no folder in {suite} has a case.json")
        races = {}
        for folder in (f for f in folders if not re.search(arguments.skip, f.name)):
            races[folder.name] = race_model(commands, folder, arguments.rounds, arguments.budget)
            times = (f"{k} {duration_text(v['seconds'])}" for k, v in races[folder.name].items())
            print(f"{folder.name}: {', '.join(times)}", flush=True)
        (out / f"{name or suite.name}.json").write_text(json.dumps(races, indent=1))
    results = {path.stem: json.loads(path.read_text()) for path in sorted(out.glob("*.json"))}
    (out / "models.md").write_text(report.markdown(results))
    (out / "models.svg").write_text(report.svg_chart(results))
    print(f"Wrote models.md and models.svg in {out}")


if __name__ == "__main__":
    try:
        main()
    except (WorkerError, OSError) as error:
        sys.exit(f"model_race.py: {error}")
