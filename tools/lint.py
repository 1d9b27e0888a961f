"""Runs clang-format, ruff, mypy and clang-tidy on the whole checkout. Start it with `./run lint`.

clang-tidy skips a file that has passed with the same text, included project headers, flags and
checks. The record of those is build/lint-passed.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = BUILD / "lint-passed"
INCLUDE = re.compile(r'^\s*#\s*include\s+["<]([^">]+)[">]', re.MULTILINE)


def files_ending(*suffixes: str) -> list[str]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return [name for name in names if name.endswith(suffixes) and os.path.exists(name)]


def passes(title: str, *command: str) -> bool:
    print(f"== {title}", flush=True)
    return subprocess.run(command, check=False).returncode == 0


def clang_flags(command: str) -> list[str]:
    """The flags of a compile command, less the output and GCC's precompiled header."""
    command = re.sub(r"-Winvalid-pch|-include \S+cmake_pch\S+| -o .*", "", command)
    return [*shlex.split(command)[1:], "-Wno-unknown-warning-option"]


@functools.cache
def included_by(source: Path, folders: tuple[Path, ...]) -> list[Path]:
    names = INCLUDE.findall(source.read_text())
    places = [folder / name for name in names for folder in (source.parent, *folders)]
    return [place for place in places if place.is_file()]


def fingerprint(source: Path, flags: list[str]) -> str:
    folders = tuple(Path(flag[2:]) for flag in flags if flag.startswith("-I"))
    found, pending = {ROOT / ".clang-tidy"}, [source]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += included_by(path, folders)
    digest = hashlib.sha256(shlex.join([str(source), *flags]).encode())
    for path in sorted(found):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def tidy_file(source: Path, flags: list[str]) -> bool:
    record = PASSED / fingerprint(source, flags)
    if record.exists():
        return True
    command = ["clang-tidy-19", "--quiet", str(source), "--", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    record.touch()
    return True


def tidy() -> bool:
    print("== clang-tidy", flush=True)
    PASSED.mkdir(exist_ok=True)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): clang_flags(entry["command"]) for entry in entries}
    headers = [ROOT / "include", ROOT / "src", ROOT / "compat/include", BUILD / "generated/compat"]
    outside_the_build = ["-std=c++20", *(f"-I{folder}" for folder in headers)]
    sources = [ROOT / name for name in files_ending(".cc", ".c")]
    for path in sources:
        if path.suffix == ".c":
            flags.setdefault(path, ["-std=c11", *outside_the_build[1:]])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(tidy_file, path, flags.get(path, outside_the_build)) for path in sources
        ]
    return all(job.result() for job in jobs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat the files first")
    fix = parser.parse_args().fix
    os.chdir(ROOT)
    cpp = files_ending(".h", ".cc", ".c")
    python = files_ending(".py", ".pyi")
    typed = [name for name in python if not name.startswith("tests/")]
    module = [sys.executable, "-m"]
    results = [
        passes("clang-format", "clang-format-19", "--Werror", "-i" if fix else "--dry-run", *cpp),
        passes("ruff format", *module, "ruff", "format", *([] if fix else ["--check"]), *python),
        passes("ruff check", *module, "ruff", "check", *python),
        passes("mypy", *module, "mypy", *typed),
        tidy(),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
