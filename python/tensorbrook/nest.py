"""Nested lists, tuples, named tuples and dicts. A dict's items come in the order of its keys.

With `expand_composites`, a composite value counts as a structure of its tensors, and its spec as
one of `TensorSpec`s.
"""

from __future__ import annotations

import collections
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence
from typing import Any

from tensorbrook import _core
from tensorbrook._composite import CompositeTensor
from tensorbrook._missing import explain_missing_names
from tensorbrook._type_spec import TensorSpec, TypeSpec

__all__ = ["assert_same_structure", "flatten", "is_nested", "map_structure", "pack_sequence_as"]


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a container, and not a leaf."""
    if isinstance(seq, (str, bytes, _core.TensorBase)):
        return False
    return isinstance(seq, (list, tuple, dict, Mapping, Sequence, MappingView))


def _is_composite(value: Any) -> bool:
    return isinstance(value, (CompositeTensor, TypeSpec)) and not isinstance(value, TensorSpec)


def _items(container: Any) -> list[Any]:
    if isinstance(container, Mapping):
        return [container[key] for key in sorted(container)]
    return list(container)


def _like(container: Any, items: list[Any]) -> Any:
    kind: Any = list if isinstance(container, (range, MappingView)) else type(container)
    if isinstance(container, Mapping):
        by_key = dict(zip(sorted(container), items, strict=True))
        pairs = {key: by_key[key] for key in container}
        if isinstance(container, collections.defaultdict):
            return collections.defaultdict(container.default_factory, pairs)
        return kind(pairs)
    return kind(*items) if hasattr(container, "_fields") else kind(items)


def _map(visit: Callable[[Any], Any], value: Any, expand: bool, inside: bool = False) -> Any:
    """Replaces the leaves, in order. Inside a composite, only tensors and specs are leaves."""
    if is_nested(value):
        return _like(value, [_map(visit, item, expand, inside) for item in _items(value)])
    if expand and _is_composite(value):
        record, fields = value._parts()
        mapped = _map(visit, fields, True, True)
        is_spec = any(isinstance(x, TensorSpec) for x in _leaves(mapped, True, True))
        make = record.make_spec if is_spec else record.make_value
        return make(dict(zip(record.fields, mapped, strict=True)))
    return value if inside and not _is_dynamic(value) else visit(value)


def _is_dynamic(value: Any) -> bool:
    return isinstance(value, (_core.TensorBase, TensorSpec))


def _leaves(value: Any, expand: bool, inside: bool = False) -> Iterator[Any]:
    if is_nested(value):
        for item in _items(value):
            yield from _leaves(item, expand, inside)
    elif expand and _is_composite(value):
        yield from _leaves(value._parts()[1], True, True)
    elif not inside or _is_dynamic(value):
        yield value


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves."""
    return list(_leaves(structure, expand_composites))


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """`structure` with the items of `flat_sequence` as its leaves."""
    if not is_nested(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, not {flat_sequence!r}")
    count = len(flatten(structure, expand_composites))
    if count != len(flat_sequence):
        raise ValueError(
            f"Could not pack sequence: the structure has {count} leaves, but flat_sequence has "
            f"{len(flat_sequence)} items"
        )
    remaining = iter(flat_sequence)
    return _map(lambda _: next(remaining), structure, expand_composites)


def map_structure(
    func: Callable[..., Any],
    *structure: Any,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """The structure of the results of `func` on the corresponding leaves of all `structure`s."""
    if not structure:
        raise ValueError("map_structure needs at least one structure")
    first, *others = structure
    for other in others:
        assert_same_structure(first, other, check_types, expand_composites)
    streams = [_leaves(other, expand_composites) for other in others]
    return _map(lambda leaf: func(leaf, *map(next, streams)), first, expand_composites)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raises ValueError if the nesting differs, and TypeError if the kinds of container do."""

    def kind(container: Any) -> Any:
        for base in (Mapping, list):
            if isinstance(container, base):
                return base
        return type(container).__name__, getattr(container, "_fields", ())

    def fail(error: type[Exception]) -> None:
        raise error(f"The two structures don't have the same nested structure: {nest1}, {nest2}")

    def differ_in_type(a: Any, b: Any) -> bool:
        return (_is_composite(a) or _is_composite(b)) and _core.common_supertype([a], [b]) is None

    def check(a: Any, b: Any) -> None:
        if is_nested(a) != is_nested(b):
            fail(ValueError)
        elif is_nested(a):
            if check_types and kind(a) != kind(b):
                fail(TypeError)
            both_maps = isinstance(a, Mapping) and isinstance(b, Mapping)
            if len(a) != len(b) or (both_maps and set(a) != set(b)):
                fail(ValueError)
            for pair in zip(_items(a), _items(b), strict=True):
                check(*pair)
        elif expand_composites and differ_in_type(a, b):
            fail(ValueError)

    check(nest1, nest2)


explain_missing_names(__name__)
