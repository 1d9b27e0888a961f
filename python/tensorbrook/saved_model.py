"""Objects with their variables and functions, in TensorFlow's SavedModel format."""

from __future__ import annotations

import os
import types
from collections.abc import Iterator, Mapping
from typing import Any

from tensorbrook import _core, errors
from tensorbrook._function import ConcreteFunction, Function, fit, split_keywords
from tensorbrook._graph import as_value_errors
from tensorbrook._missing import explain_missing_names, refuse
from tensorbrook._module import held_by
from tensorbrook._text import printable
from tensorbrook._trackable import DICT, LIST, TUPLE, Mirror, Trackable, function_module
from tensorbrook._variable import Variable

__all__ = [
    "DEFAULT_SERVING_SIGNATURE_DEF_KEY",
    "SERVING",
    "Asset",
    "contains_saved_model",
    "load",
    "save",
]

DEFAULT_SERVING_SIGNATURE_DEF_KEY = "serving_default"
SERVING = "serve"

_SIGNATURES = "signature_map"
Path = str | os.PathLike[str]


class Asset:
    """A file that is copied into a SavedModel. `asset_path` names the file, or later its copy."""

    def __init__(self, path: Path) -> None:
        self._hold(_core.asset_module(os.fspath(path)))

    def _hold(self, native: _core.Module) -> Asset:
        self._native, self.asset_path = native, native.describe()[1]
        return self

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Any:
        return self.asset_path

    def _as_module(self, export: bool) -> _core.Module | None:
        return self._native if export else None


class LoadedFunction:
    """The traces of a function that was saved. A call takes the most specific one that fits."""

    def __init__(self, native: _core.Module, is_signature: bool = False) -> None:
        self._native, self._is_signature = native, is_signature

    @property
    def _names(self) -> list[str]:
        return [name for name, keyword_only, _ in self._native.parameters() if not keyword_only]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        mismatch = None
        for positional, keywords in self._conversions(args, kwargs):
            try:
                return self._native.call(positional, keywords)
            except (errors.InvalidArgumentError, errors.StructureError) as error:
                if not str(error).startswith(("the saved function", "the argument")):
                    raise
                mismatch = mismatch or error
        raise errors.StructureError(str(mismatch))

    def _conversions(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
        """The arguments as they are, then with the tensors that each trace would make of them."""
        yield args, kwargs
        for trace in self._native.traces():
            specs, named = split_keywords(trace.parameters())
            named |= dict(zip(self._names, specs, strict=False))
            try:
                fitted = (*map(fit, specs, args), *args[len(specs) :])
                yield fitted, {name: fit(named.get(name), x) for name, x in kwargs.items()}
            except TypeError:
                continue

    def _only_trace(self) -> _core.Trace:
        traces = self._native.traces()
        if len(traces) != 1:
            raise ValueError(f"the function has {len(traces)} traces; see concrete_functions")
        return traces[0]

    @property
    def concrete_functions(self) -> list[LoadedFunction]:
        """One function for each trace."""
        parameters = self._native.parameters()
        modules = (_core.function_module([trace], parameters) for trace in self._native.traces())
        return [LoadedFunction(module, self._is_signature) for module in modules]

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """A trace of a call with these arguments; a `TypeSpec` stands for a value of its type."""
        if not args and not kwargs:
            args, kwargs = split_keywords(self._only_trace().parameters())
        return Function(lambda *a, **k: self(*a, **k)).get_concrete_function(*args, **kwargs)

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The specs of the positional and of the keyword arguments. A signature has only these."""
        specs, named = split_keywords(self._only_trace().parameters())
        if self._is_signature:
            return (), dict(zip(self._names, specs, strict=False)) | named
        return specs, named

    @property
    def structured_outputs(self) -> Any:
        """The specs of the results."""
        return self._only_trace().result()

    def _as_module(self, export: bool) -> _core.Module | None:
        return self._native if export else None

    def __repr__(self) -> str:
        traces = "; ".join(f"{t.parameters()} -> {t.result()}" for t in self._native.traces())
        return printable(f"<LoadedFunction({', '.join(self._names)}): {traces}>")


class _Signatures(Mapping[str, LoadedFunction]):
    """A model's signatures, by name."""

    def __init__(self, native: _core.Module) -> None:
        self._native = native
        self._functions = {
            name: LoadedFunction(member, is_signature=True)
            for name, member in native.members().items()
            if isinstance(member, _core.Module) and member.describe()[0] == "function"
        }

    def __getitem__(self, name: str) -> LoadedFunction:
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def _as_module(self, export: bool) -> _core.Module | None:
        return self._native if export else None

    def __repr__(self) -> str:
        return repr(types.MappingProxyType(self._functions))


class LoadedObject(Trackable):
    """An object that was saved: its attributes are what it held."""

    _saved_metadata = ""

    def _metadata(self) -> str:
        return self._saved_metadata

    def __getattr__(self, name: str) -> Any:
        if name not in ("variables", "trainable_variables"):
            saved = sorted(key for key in vars(self) if not key.startswith("_"))
            raise AttributeError(f"the loaded object has no attribute '{name}', only {saved}")
        return [v for v in held_by(self, Variable) if v.trainable or name == "variables"]


class _CallableObject(LoadedObject):
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return vars(self)["__call__"](*args, **kwargs)


def _revive(member: Any, revived: dict[int, Any]) -> Any:
    if isinstance(member, _core.Variable):
        return Variable._of(member)
    if member.id not in revived:
        revived[member.id] = _revive_module(member, revived)
    return revived[member.id]


def _revive_module(module: _core.Module, revived: dict[int, Any]) -> Any:
    kind, detail = module.describe()
    if kind == "function":
        return LoadedFunction(module)
    if kind == "asset":
        return object.__new__(Asset)._hold(module)
    if kind == "tensor":
        return detail
    if kind == _SIGNATURES:
        return _Signatures(module)
    members = {name: _revive(member, revived) for name, member in module.members().items()}
    if kind in (LIST, TUPLE):
        # Items that held no variable were not saved.
        indices = [int(name) for name in members if name.isdecimal() and len(name) < 7]
        items = [members.get(str(index)) for index in range(max(indices, default=-1) + 1)]
        return items if kind == LIST else tuple(items)
    if kind == DICT:
        return members
    holder = _CallableObject() if "__call__" in members else LoadedObject()
    vars(holder).update(members, _saved_metadata=detail.decode(errors="replace"))
    return holder


def _signature_module(function: Any) -> _core.Module:
    if isinstance(function, LoadedFunction):
        return function._native
    is_function = isinstance(function, (Function, ConcreteFunction))
    module: _core.Module | None = function_module(function, True) if is_function else None
    if module is None:
        raise ValueError(
            "a signature must be a concrete function, or a tf.function with an input_signature, "
            f"not {function!r}"
        )
    return module


def save(obj: Any, export_dir: Path, signatures: Any = None, options: None = None) -> None:
    """Writes `obj`, with the variables and all traces of the `tf.function`s that it holds.

    `signatures` is a function, or a dict of them by name, for tools that serve the model; by
    default a Keras model itself, or the object's function if it has just one, with one trace. This
    is atomic: after a kill or a full disk, the folder holds the earlier model or the new one.
    """
    refuse("tf.saved_model.save", options=options)
    if not isinstance(obj, Trackable):
        raise ValueError(f"Expected an object of type `Trackable`, such as a tf.Module: {obj!r}")
    if _core.is_tracing_function():
        raise AssertionError("tf.saved_model.save is not supported inside a traced function")
    with _core.eager_scope():
        if signatures is None and hasattr(type(obj), "_serving_function"):
            signatures = type(obj)._serving_function(obj)  # type: ignore[attr-defined]
        if not isinstance(signatures, Mapping):
            signatures = (
                {} if signatures is None else {DEFAULT_SERVING_SIGNATURE_DEF_KEY: signatures}
            )
        served = [(name, _signature_module(function)) for name, function in signatures.items()]
        Mirror(export=True).module_of(obj)  # A first trace may attach variables.
        root = Mirror(export=True).module_of(obj)
        with as_value_errors(errors.InvalidArgumentError):
            _core.save_model(os.fspath(export_dir), root, served)


def load(
    export_dir: Path, tags: Any = None, options: None = None, *, allow_files: bool = False
) -> Any:
    """Loads a SavedModel, of TensorFlow 1 or 2, or a GraphDef file, with variables of its own.

    The result has the saved attributes, and `signatures`. Its functions are differentiable, and it
    can be saved again. They may touch files only with `allow_files`. An extension type comes back
    as the class of that `__name__`, or as one that is made up. Raises OSError if there is no model.
    """
    refuse("tf.saved_model.load", options=options)
    if not contains_saved_model(export_dir) and not os.path.isfile(export_dir):
        raise OSError(f"SavedModel file does not exist at: {export_dir}/saved_model.pb")
    wanted = [tags] if isinstance(tags, str) else list(tags or ())
    with _core.eager_scope():
        return _revive(_core.load_model(os.fspath(export_dir), wanted, allow_files), {})


def contains_saved_model(export_dir: Path) -> bool:
    """Whether the folder has the file of a SavedModel."""
    return any(
        os.path.isfile(os.path.join(export_dir, f"saved_model.{x}")) for x in ("pb", "pbtxt")
    )


explain_missing_names(__name__)
