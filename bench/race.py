"""Times einsum in Tensorbrook and in other libraries, on the same inputs, and compares results.

    cmake --build build --target bench_einsum_worker
    python bench/race.py --peer numpy --peer torch=/path/to/python --peer openblas

Tensorbrook is called from C++ and each peer from Python, in a process of its own, so the times of
very small cases include Python's cost for a call. The libraries take turns, and the best round
counts. `openblas` is not given the einsum, but a plain matrix product of the same size.

Each suite's times go to FOLDER/SUITE.json. FOLDER/einsum.md and FOLDER/einsum.svg then show all the
suites in that folder.
"""

import argparse
import contextlib
import json
import math
import os
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import race_report as report
from race_report import PRODUCT, SUBJECT, Timing
from race_suite import Case, generated_suite, read_suite

BENCH = Path(__file__).resolve().parent
PATIENCE = 300  # Seconds to wait for one reply.


class WorkerError(Exception):
    pass


class Worker:
    """A library's process. It is stopped between requests, so its idle threads take no time."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.process = self.start()

    def start(self) -> subprocess.Popen[str]:
        settings = {
            "OMP_NUM_THREADS": str(len(os.sched_getaffinity(0))),
            "TF_CPP_MIN_LOG_LEVEL": "3",
        }
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.command,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.DEVNULL,
            text=True,
            env=inherited | settings,
        )

    def ask(self, *fields: object) -> list[float]:
        if self.process.poll() is not None:
            self.process = self.start()
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):
            print(*fields, sep="\t", file=self.process.stdin, flush=True)
        if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
            self.close()
            raise WorkerError(f"{' '.join(self.command)} gave no answer in {PATIENCE} s")
        reply = self.process.stdout.readline()
        if not reply:
            raise WorkerError(f"{' '.join(self.command)} ended with status {self.process.wait()}")
        self.process.send_signal(signal.SIGSTOP)
        if reply.startswith("error"):
            raise WorkerError(reply.strip())
        return [float(number) for number in reply.split()]

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def write_operands(case: Case, folder: Path) -> list[Path]:
    draw = np.random.default_rng(1)
    files: list[Path] = []
    for term in case.terms:
        shape = [case.sizes[label] for label in term]
        values = np.asarray(draw.random(shape, dtype="float32") - 0.5).astype(case.dtype)
        files.append(folder / f"{len(files)}.npy")
        np.save(files[-1], values + 1j * np.flip(values) if values.dtype.kind == "c" else values)
    return files


def prepare(workers: dict[str, Worker], case: Case) -> dict[str, list[float]]:
    """Returns a sample of the result from each library that can do the case."""
    samples = {}
    with tempfile.TemporaryDirectory() as folder:
        files = write_operands(case, Path(folder))
        for name, worker in workers.items():
            try:
                samples[name] = worker.ask("prepare", case.equation, *files)
            except WorkerError as error:
                if name == SUBJECT:
                    raise
                print(f"  {name} cannot do {case.equation}: {error}", file=sys.stderr)
    return samples


def agreeing(samples: dict[str, list[float]], case: Case) -> list[str]:
    """The libraries whose result is Tensorbrook's. If there are peers, one of them must be."""
    own = np.array(samples[SUBJECT])
    tolerance = (1e-9 if case.dtype in ("float64", "complex128") else 2e-3) * np.abs(own).max()
    names = [name for name, sample in samples.items() if np.abs(own - sample).max() <= tolerance]
    if SUBJECT not in names or len(names) == 1 < len(samples):
        raise WorkerError(f"Tensorbrook's result for {case.equation} agrees with no peer's")
    for name in samples.keys() - names:
        print(f"  {name} gives another result for {case.equation}", file=sys.stderr)
    return names


def time_case(workers: dict[str, Worker], case: Case, rounds: int, budget: float) -> Timing:
    einsums = {name: worker for name, worker in workers.items() if name != PRODUCT}
    names = agreeing(prepare(einsums, case), case)
    if PRODUCT in workers and (product := case.as_product()):
        names += prepare({PRODUCT: workers[PRODUCT]}, product)
    seconds = dict.fromkeys(names, math.inf)
    for _ in range(rounds):
        hopeless = max(4 * min(seconds.values()), 0.2)  # Another round would change nothing.
        for name in names:
            if not hopeless < seconds[name] < math.inf:
                seconds[name] = min(seconds[name], *workers[name].ask("time", budget))
    return {"equation": case.equation, "seconds": seconds}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    peers = [name for name in report.TITLES if name != SUBJECT]
    add("suites", nargs="*", type=Path, help="as in race_suite.py; by default a generated one")
    add("--peer", action="append", default=[], metavar="NAME[=PYTHON]", help=", ".join(peers))
    add("--worker", type=Path, default=BENCH.parent / "build/bench_einsum_worker")
    add("--out", type=Path, default=BENCH.parent / "build/race", metavar="FOLDER")
    add("--rounds", type=int, default=3)
    add("--budget", type=float, default=0.05, help="the least seconds of a library's turn")
    arguments = parser.parse_args()
    if not arguments.worker.is_file():
        parser.error(f"{arguments.worker} is missing: build the target bench_einsum_worker")
    for peer in arguments.peer:
        if peer.partition("=")[0] not in peers:
            parser.error(f"unknown peer {peer}: choose from {', '.join(peers)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    suites = {path.stem: read_suite(path) for path in arguments.suites}
    commands = {SUBJECT: [str(arguments.worker.resolve())]}
    for name, _, python in (peer.partition("=") for peer in arguments.peer):
        commands[name] = [python or sys.executable, str(BENCH / "race_worker.py"), name]
    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        workers = {
            name: stack.enter_context(contextlib.closing(Worker(command)))
            for name, command in commands.items()
        }
        for suite, cases in (suites or {"generated": generated_suite()}).items():
            timings = []
            for case in cases:
                timings.append(time_case(workers, case, arguments.rounds, arguments.budget))
                times = (
                    f"{k} {report.duration_text(v)}" for k, v in timings[-1]["seconds"].items()
                )
                print(f"{case.equation}: {', '.join(times)}", flush=True)
            (out / f"{suite}.json").write_text(json.dumps(timings, indent=1))
    results = {path.stem: json.loads(path.read_text()) for path in sorted(out.glob("*.json"))}
    (out / "einsum.md").write_text(report.markdown(results))
    (out / "einsum.svg").write_text(report.svg_chart(results))
    print(f"\n{report.summary_table(results)}\nWrote einsum.md and einsum.svg in {out}")


if __name__ == "__main__":
    try:
        main()
    except (WorkerError, OSError) as error:
        sys.exit(f"race.py: {error}")
