"""Compares the public API with its lists in tests/project/api. See docs/compatibility.md."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from . import headers, package

ROOT = Path(__file__).resolve().parents[2]

BROKEN = """
These are gone or have changed. That breaks the promise of docs/compatibility.md: a program that
was written against a release keeps working. Put them back, and add the new form beside them.
If every such program does still work, as with a new last parameter that has a default, delete the
old lines from the list by hand, and then run `./run api`."""
ADDED = """
These are new. Once released they must stay: if they are meant to be public, run `./run api`."""


def of_headers(folder: Path, paths: Iterable[Path], language: str) -> list[str]:
    return [
        f"{path.relative_to(folder)}  {line}"
        for path in sorted(paths, key=str)
        for line in headers.declarations(path, language)
    ]


def current_lists(root: Path) -> dict[str, list[str]]:
    native, compat = root / "include/brook", root / "compat/include/tensorflow"
    c_headers = set(compat.glob("c/**/*.h"))
    return {
        "c": of_headers(compat, c_headers, "c"),
        "cpp": of_headers(native, native.rglob("*.h"), "c++"),
        "tensorflow_cpp": of_headers(compat, set(compat.rglob("*.h")) - c_headers, "c++"),
        "python": sorted(package.python_names()),
        "command": list(package.command_flags()),
    }


def compare(lists: dict[str, list[str]], folder: Path, update: bool) -> str:
    """What is wrong; empty if nothing is. An update adds lines, and never removes one."""
    gone, new = [], []
    for name, lines in lists.items():
        path, present = folder / f"{name}.txt", dict.fromkeys(lines)
        kept = dict.fromkeys(path.read_text("utf-8").splitlines() if path.exists() else [])
        missing = [f"- {path.name}: {line}" for line in kept if line not in present]
        gone += missing
        if update and not missing:
            path.write_text("".join(line + "\n" for line in present), "utf-8")
        else:
            new += [f"+ {path.name}: {line}" for line in present if line not in kept]
    return "\n".join([*gone, *[BROKEN] * bool(gone), *new, *[ADDED] * bool(new)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="add what is new to the lists")
    update = parser.parse_args().update
    sys.exit(compare(current_lists(ROOT), ROOT / "tests/project/api", update) or None)
