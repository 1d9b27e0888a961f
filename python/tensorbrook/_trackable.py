"""Python's objects as the engine's modules, which are what checkpoints and SavedModels hold."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from tensorbrook import _core
from tensorbrook._function import ConcreteFunction, Function
from tensorbrook._variable import Variable

LIST, TUPLE, DICT = "trackable_list_wrapper", "trackable_tuple_wrapper", "trackable_dict_wrapper"
OBJECT = "_generic_user_object"

# The mirror that waits for the new attributes of an object, by the object's id.
_WATCHERS: dict[int, Mirror] = {}


class Trackable:
    """An object whose attributes are saved with it, as far as they are or hold variables."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        notice_change(self)

    def _members(self) -> dict[str, Any]:
        """What a checkpoint holds of it."""
        return {key: value for key, value in vars(self).items() if key != "_bound_functions"}

    def _exports(self) -> dict[str, Any]:
        """What a SavedModel holds besides."""
        methods = inspect.getmembers(type(self), lambda member: isinstance(member, Function))
        return {name: getattr(self, name) for name, _ in methods}

    def _metadata(self) -> str:
        return ""


def notice_change(holder: object) -> None:
    """Restores what `holder` has just gained, if a checkpoint is waiting for that."""
    if (mirror := _WATCHERS.get(id(holder))) is not None:
        mirror.refresh(holder)


def items_of(container: Any) -> dict[str, Any] | None:
    """The members of a list, a tuple or a dict, by the names that TensorFlow gives them."""
    if isinstance(container, Mapping):
        return {str(key): item for key, item in container.items()}
    if not isinstance(container, (list, tuple)):
        return None
    named = dict(zip(getattr(container, "_fields", ()), container, strict=False))
    return named | {str(index): item for index, item in enumerate(container)}


def leaves_of(value: Any) -> Iterator[Any]:
    """As `nest.flatten`, but the keys of a dict need not be sortable."""
    if isinstance(value, Mapping):
        for key in sorted(value, key=str) if type(value) is dict else value:
            yield from leaves_of(value[key])
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves_of(item)
    else:
        yield value


def function_module(value: Function | ConcreteFunction, is_signature: bool = False) -> Any:
    """The traces that `value` has, with the names and defaults of its parameters; None for none."""
    function = value._function if isinstance(value, ConcreteFunction) else value
    traces = [value._native] if isinstance(value, ConcreteFunction) else value._native.traces()
    parameters = [
        (p.name, p.kind is p.KEYWORD_ONLY, () if p.default is p.empty else (p.default,))
        for p in function._parameters.signature.parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    if function.input_signature is not None:
        parameters = [p for p in parameters if not p[1]][: len(function.input_signature)]
        for index, spec in enumerate(function.input_signature[: len(parameters)]):
            if is_signature and getattr(spec, "name", None):
                parameters[index] = (spec.name, False, ())
    return _core.function_module(traces, parameters) if traces else None


def _watched(container: Any, holder: Any) -> Any:
    """A copy of a list or a dict that tells when it grows."""
    kind, owner = type(container), weakref.ref(holder)

    def telling(name: str) -> Any:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = getattr(kind, name)(self, *args, **kwargs)
            notice_change(owner())
            return result

        return method

    names = ("append", "extend", "insert", "update", "setdefault", "__setitem__", "__iadd__")
    methods = {name: telling(name) for name in names if hasattr(kind, name)}
    methods["__reduce_ex__"] = lambda self, protocol: (kind, (kind(self),))
    return type(kind.__name__, (kind,), methods)(container)


class Mirror:
    """Makes a module for each object. A member that leads back to its holder is left out."""

    def __init__(self, export: bool = False) -> None:
        self._export = export
        self._modules: dict[int, tuple[weakref.ref[Any], _core.Module]] = {}
        self._open: set[int] = set()
        self._status: _core.RestoreStatus | None = None

    def module_of(self, value: Any, old: Any = None) -> Any:
        """A module, a variable, or None if there is nothing to save. `old` is an earlier result."""
        if isinstance(value, Variable):
            return value._native
        if id(value) in self._open:
            return None
        if hasattr(type(value), "_as_module"):
            return value._as_module(self._export)
        if self._export and isinstance(value, (Function, ConcreteFunction)):
            return function_module(value)
        if isinstance(value, Trackable):
            known = self._modules.get(id(value))
            return known[1] if known and known[0]() is value else self._add(value)
        if (items := items_of(value)) is None:
            return None
        kind = DICT if isinstance(value, Mapping) else LIST if isinstance(value, list) else TUPLE
        module = old if isinstance(old, _core.Module) and old.describe()[0] == kind else None
        module = module or _core.Module()
        module.set_class(kind, "")
        return module if self._fill(module, value, items) else None

    def _add(self, holder: Trackable) -> _core.Module:
        module = _core.Module()
        members = holder._members()
        if self._export:
            module.set_class(OBJECT, holder._metadata())
            members = holder._exports() | members
        self._modules[id(holder)] = weakref.ref(holder), module
        self._fill(module, holder, members)
        if self._status is not None:
            self._watch(holder)
        return module

    def _fill(self, module: _core.Module, holder: Any, members: dict[str, Any]) -> bool:
        old, is_used = module.members(), False
        self._open.add(id(holder))
        try:
            for name, value in list(members.items()):
                if name and (member := self.module_of(value, old.get(name))) is not None:
                    module.add(name, member)
                    is_used = True
        finally:
            self._open.remove(id(holder))
        return is_used

    def _holders(self) -> list[Any]:
        alive = (reference() for reference, _ in self._modules.values())
        return [holder for holder in alive if holder is not None]

    def watch(self, status: _core.RestoreStatus) -> None:
        """Follows the objects from now on, until the restore has used all its values."""
        self._status = status
        for holder in self._holders():
            _WATCHERS.pop(id(holder), None)
            if status.unused():
                self._watch(holder)

    def _watch(self, holder: Any) -> None:
        if _WATCHERS.get(id(holder)) is not self:
            _WATCHERS[id(holder)] = self
            weakref.finalize(holder, _WATCHERS.pop, id(holder), None)
        for name, value in vars(holder).items():
            if type(value) in (list, dict) and (not value or self._is_saved(holder, name)):
                vars(holder)[name] = _watched(value, holder)

    def _is_saved(self, holder: Any, name: str) -> bool:
        return name in self._modules[id(holder)][1].members()

    def refresh(self, changed: Any = None) -> None:
        """Catches up with one object, or with all."""
        for holder in self._holders() if changed is None else [changed]:
            with _core.eager_scope():
                self._fill(self._modules[id(holder)][1], holder, holder._members())
            if _WATCHERS.get(id(holder)) is self:
                self._watch(holder)
