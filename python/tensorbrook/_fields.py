"""The annotations that a field of an extension type may have, and conversion to them."""

from __future__ import annotations

import collections.abc
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any

from tensorbrook import dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import convert_to_tensor
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TypeSpec

_PLAIN = (int, float, bool, str, bytes, type(None))
_UNIONS = (typing.Union, types.UnionType)


class ImmutableDict(Mapping[Any, Any]):
    """What a `Mapping` field holds."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._items = dict(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return f"ImmutableDict({self._items})"


def frozen(value: Any) -> Any:
    """A field as the engine gives it back, with its dicts made immutable again."""
    if type(value) is dict:
        return ImmutableDict({key: frozen(item) for key, item in value.items()})
    return tuple(map(frozen, value)) if type(value) is tuple else value


def _is_class(annotation: Any, base: type) -> bool:
    is_class = isinstance(annotation, type) and typing.get_origin(annotation) is None
    return is_class and issubclass(annotation, base)


def check_annotation(annotation: Any, is_key: bool = False) -> None:
    """Raises TypeError unless a field may have it. A name that is not defined yet passes."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if _is_class(annotation, Tensor) or _is_class(annotation, CompositeTensor):
        if is_key:
            raise TypeError(f"Unsupported annotation {annotation!r} for the keys of a Mapping")
    elif origin in (*_UNIONS, tuple):
        for member in members:
            check_annotation(None if member in (..., ()) else member, is_key)
    elif origin is collections.abc.Mapping and len(members) == 2:
        check_annotation(members[0], is_key=True)
        check_annotation(members[1], is_key)
    elif not (
        annotation is None
        or isinstance(annotation, (str, typing.ForwardRef))
        or any(annotation is known for known in (*_PLAIN, TensorShape, dtypes.DType))
    ):
        raise TypeError(f"Unsupported type annotation {annotation!r}")


def convert(value: Any, annotation: Any, path: str, is_spec: bool) -> Any:
    """What a field of a value, or of a spec, holds for `value`. Raises TypeError with `path`."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    try:
        if origin in _UNIONS:
            for member in members:
                try:
                    return convert(value, member, path, is_spec)
                except TypeError:
                    continue
        elif origin is tuple:
            if isinstance(value, collections.abc.Sequence):
                repeats = len(members) == 2 and members[1] is ...
                kinds = members[:1] * len(value) if repeats else [m for m in members if m != ()]
                pairs = enumerate(zip(value, kinds, strict=True))
                return tuple(convert(x, kind, f"{path}[{i}]", is_spec) for i, (x, kind) in pairs)
        elif origin is not None:
            if isinstance(value, Mapping):
                return ImmutableDict(
                    (
                        convert(key, members[0], f"a key of {path}", is_spec),
                        convert(item, members[1], f"{path}[{key!r}]", is_spec),
                    )
                    for key, item in value.items()
                )
        elif (leaf := _convert_leaf(value, annotation, is_spec)) is not NotImplemented:
            return leaf
    except ValueError:
        pass
    wanted = annotation.__name__ if _is_class(annotation, object) else repr(annotation)
    raise TypeError(f"{path}: expected {'a spec of ' if is_spec else ''}{wanted}, got {value!r}")


def _convert_leaf(value: Any, annotation: Any, is_spec: bool) -> Any:
    """NotImplemented, or ValueError, if the value does not fit."""
    try:
        if annotation is TensorShape:
            return TensorShape(value)
        if annotation is dtypes.DType:
            return dtypes.as_dtype(value)
        if _is_class(annotation, Tensor) and not is_spec:
            return convert_to_tensor(value)
    except TypeError:
        return NotImplemented
    if is_spec and (_is_class(annotation, Tensor) or _is_class(annotation, CompositeTensor)):
        fits = isinstance(value, TypeSpec) and issubclass(value.value_type, annotation)
    else:
        fits = value is None if annotation is None else isinstance(value, annotation)
    return value if fits else NotImplemented
