"""How Python's classes appear in the engine's trees. native/structure.cc is the other half."""

from __future__ import annotations

import collections
import functools
import inspect
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._composite import CompositeTensor
from tensorbrook._shape import TensorShape
from tensorbrook._type_spec import TensorSpec, TypeSpec
from tensorbrook.dtypes import DType

Maker = Callable[[dict[str, Any]], Any]

# The names under which a SavedModel's reader and writer know these.
_NAMED_TUPLE = "namedtuple."
_KEYWORDS = "brook.Keywords"

_BY_NAME: dict[tuple[str, frozenset[str]], Record] = {}


class Record:
    """A class with named fields, and how to make its values and its specs from a dict of them."""

    def __init__(
        self,
        name: str,
        fields: Sequence[str],
        make_value: Maker,
        make_spec: Maker,
        *,
        batchable: bool = True,
        builtin: bool = False,
    ) -> None:
        self.name, self.fields = name, tuple(fields)
        self.make_value, self.make_spec = make_value, make_spec
        self._batchable, self._builtin = batchable, builtin
        _BY_NAME[name, frozenset(fields)] = self

    @functools.cached_property
    def native(self) -> _core.RecordType:
        if self._builtin:
            return _core.builtin_type(self.name)
        return _core.python_type(self.name, self.fields, self, self._batchable)


class Keywords(dict[str, Any]):
    """The keyword-only arguments of a call, as the last of its arguments."""


@functools.cache
def _keywords_record(names: tuple[str, ...]) -> Record:
    return Record(_KEYWORDS, names, Keywords, Keywords)


@functools.cache
def _named_tuple_record(cls: Any) -> Record:
    def make(fields: dict[str, Any]) -> Any:
        return cls._make(fields[name] for name in cls._fields)

    return Record(_NAMED_TUPLE + cls.__name__, cls._fields, make, make)


def find(name: str, fields: Sequence[str]) -> Record | None:
    """The class that was last defined with this name and these fields."""
    return _BY_NAME.get((name, frozenset(fields)))


def record_for(name: str, fields: Sequence[str]) -> Record:
    """That class, or else one that is made up to hold the fields."""
    if (found := find(name, fields)) is not None:
        return found
    if name == _KEYWORDS:
        return _keywords_record(tuple(fields))
    if name.startswith(_NAMED_TUPLE):
        make_class: Any = collections.namedtuple
        return _named_tuple_record(make_class(name.removeprefix(_NAMED_TUPLE), fields))
    return tf._extension_type.anonymous_record(name, fields)


class Static:
    """Any other object. One that equals only itself is held weakly, so a trace does not keep it."""

    def __init__(self, value: Any) -> None:
        self._get: Callable[[], Any] = lambda: value
        self._by_identity = True
        try:
            self._hash = hash(value)
            self._by_identity = (
                inspect.getattr_static(type(value), "__hash__") is vars(object)["__hash__"]
            )
        except TypeError:
            self._hash = id(value)
        if self._by_identity and type(value).__weakrefoffset__:
            self._get = weakref.ref(value)

    @property
    def value(self) -> Any:
        return self._get()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Static) or (mine := self.value) is None:
            return False
        if mine is other.value:
            return True
        return not self._by_identity and type(mine) is type(other.value) and mine == other.value

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return repr(self.value)


def encode(value: Any, is_spec: bool) -> tuple[Any, ...]:
    """Tells the engine what to make of an object that is not of a built-in class."""
    if isinstance(value, CompositeTensor):
        record, fields = value._parts()
        return "value", record.native, fields
    if isinstance(value, TypeSpec) and is_spec:
        if isinstance(value, TensorSpec):
            return "tensor", value.dtype, value.shape
        record, fields = value._parts()
        return "record", record.native, fields
    if isinstance(value, (np.ndarray, np.generic)):
        return "like", _core.convert(value)
    if isinstance(value, (TensorShape, DType)):
        return "shape" if isinstance(value, TensorShape) else "dtype", value
    if isinstance(value, Keywords):
        names = tuple(sorted(value))
        return "record", _keywords_record(names).native, [value[name] for name in names]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return "record", _named_tuple_record(type(value)).native, value
    for kind, plain in ((Mapping, dict), (tuple, tuple), (list, list)):
        if isinstance(value, kind):
            return "like", plain(value)
    return "opaque", Static(value)
