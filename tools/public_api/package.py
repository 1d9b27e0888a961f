"""The public names of the Python package, and the flags of its command, one a line."""

import ast
import enum
import importlib
import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace
from typing import Any

PACKAGE = "tensorbrook"
# Classes that have no public name, but whose objects public functions return.
RETURNED = (
    "_function.ConcreteFunction",
    "_function.Function",
    "_legacy_tensor_array.LegacyTensorArray",
    "_tensor.EagerTensor",
    "_tensor.SymbolicTensor",
    "_weight.PartitionedVariable",
    "compat.v1._template.Template",
    "saved_model.LoadedFunction",
)


def exported_names(module: ModuleType) -> list[str]:
    """`__all__`, or else what the source defines, imports in order to export, or finds lazily."""
    if hasattr(module, "__all__"):
        return list(module.__all__)
    if module.__name__.endswith(".raw_ops"):
        return dir(module)
    source = inspect.getsource(module)
    exports_all = "# mypy: implicit-reexport" in source
    names = [*getattr(module, "_FROM_KERAS", ()), *getattr(module, "_MOVED", ())]
    for node in ast.parse(source).body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.append(node.name)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            names += [x.id for t in targets for x in ast.walk(t) if isinstance(x, ast.Name)]
        elif isinstance(node, ast.ImportFrom) and is_source_of_names(str(node.module)):
            names += [x.asname or x.name for x in node.names if exports_all or x.asname == x.name]
    return [name for name in names if not name.startswith("_") or name == "__version__"]


def is_source_of_names(module: str) -> bool:
    return module.startswith(PACKAGE) and not module.endswith("._missing")


def shown(default: Any) -> str:
    """A default value, unless its text could differ between machines."""
    if isinstance(default, enum.Enum):
        return default.name
    if isinstance(default, (tuple, list)):
        return "[" + ", ".join(map(shown, default)) + "]"
    is_plain = default is None or isinstance(default, (int, float, str, bytes))
    return repr(default) if is_plain or type(default).__name__ == "DType" else "..."


def parameters(function: Any) -> str:
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty, default=p.default if p.default is p.empty else f"<{p.name}>")
        for p in signature.parameters.values()
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"'<(\w+)>'", lambda name: shown(signature.parameters[name[1]].default), text)


def described(name: str, value: Any) -> str:
    function = getattr(value, "__func__", value)
    return name + parameters(function) if inspect.isfunction(function) else name


def is_ours(value: Any) -> bool:
    return str(getattr(value, "__module__", "")).startswith(PACKAGE)


def class_members(cls: type, listed: dict[type, str]) -> Iterator[str]:
    """Those that it does not inherit from a class that is listed too."""
    bases = [base for base in cls.__mro__[1:] if base in listed or not is_ours(base)]
    inherited = {ancestor for base in bases for ancestor in base.__mro__}
    for base in bases:
        is_nearest = not any(base in other.__mro__[1:] for other in bases)
        if is_nearest and (base in listed or issubclass(base, BaseException)):
            yield f"{listed[cls]} is a {listed.get(base, base.__name__)}"
    members: dict[str, Any] = {}
    for owner in reversed(cls.__mro__):
        members |= {} if owner in inherited else vars(owner)
    members |= getattr(cls, "__members__", {})  # Older Pythons keep an enum's elsewhere.
    folder = importlib.import_module(PACKAGE).__path__[0]
    for name, value in members.items():
        # Python writes special methods of its own, which differ between its versions.
        code = getattr(inspect.unwrap(getattr(value, "__func__", value)), "__code__", None)
        is_special = (
            name.endswith("__") and code is not None and code.co_filename.startswith(folder)
        )
        is_made_by_us = name == "__init__" and listed[cls].startswith("returned.")
        if (is_special and not is_made_by_us) or not name.startswith("_"):
            yield described(f"{listed[cls]}.{name}", value)


def python_names() -> Iterator[str]:
    """Breadth first. What has several names is described under the first."""
    root = importlib.import_module(PACKAGE)
    pending: list[tuple[str, Any]] = [("tf", root)]
    for path in RETURNED:
        module, _, name = f"{PACKAGE}.{path}".rpartition(".")
        pending.append((f"returned.{name}", getattr(importlib.import_module(module), name)))
    first_names: dict[Any, str] = {}
    while pending:
        name, value = pending.pop(0)
        if isinstance(value, SimpleNamespace):
            pending += [(f"{name}.{x}", member) for x, member in vars(value).items()]
        elif not isinstance(value, (ModuleType, type)):
            yield described(name, value)
        elif first_names.setdefault(value, name) != name:
            yield f"{name} = {first_names[value]}"
        elif isinstance(value, ModuleType):
            pending += [(f"{name}.{x}", getattr(value, x)) for x in sorted(exported_names(value))]
    classes = {value: name for value, name in first_names.items() if isinstance(value, type)}
    for cls, name in classes.items():
        yield f"{name} is a class"
        yield from class_members(cls, classes)


def command_flags() -> Iterator[str]:
    def help_of(*words: str) -> str:
        command = [sys.executable, "-m", PACKAGE, *words, "--help"]
        return subprocess.check_output(command, encoding="utf-8")

    listing = re.split("subcommands:\n", help_of(), flags=re.IGNORECASE)[1].split("\n\n")[0]
    for words in [[], *([name] for name in re.findall(r"^  (\w+)", listing, re.MULTILINE))]:
        text, name = help_of(*words), " ".join(["brook", *words])
        usage = re.search(r"\[OPTIONS\].*", text)
        assert usage is not None
        yield f"{name} {usage[0]}"
        for flags in re.findall(r"^ {2,10}((?:-\w, *)?--[\w-]+)", text, re.MULTILINE):
            yield from (f"{name} {flag.strip()}" for flag in flags.split(","))
