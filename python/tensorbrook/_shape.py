"""What is known of a shape before a graph runs."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from typing import Any, overload

Sizes = tuple[int | None, ...]


def _size(value: Any) -> int | None:
    if value is None:
        return None
    size = operator.index(value)
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return size


def sizes_of(shape: Any) -> Sizes | None:
    """The sizes in whatever stands for a shape; None if the rank is unknown."""
    if shape is None or isinstance(shape, TensorShape):
        return None if shape is None else shape._sizes
    try:
        items = tuple(shape)
    except TypeError:
        items = (shape,)
    return tuple(map(_size, items))


def from_checked(sizes: Sizes | None) -> TensorShape:
    shape = object.__new__(TensorShape)
    shape._sizes = sizes
    return shape


class TensorShape:
    """The sizes of a tensor's axes. A size is None if it is unknown, and so may the rank be."""

    __slots__ = ("_sizes",)

    def __init__(self, dims: Any) -> None:
        self._sizes = sizes_of(dims)

    @property
    def rank(self) -> int | None:
        return None if self._sizes is None else len(self._sizes)

    ndims = rank

    @property
    def dims(self) -> list[int | None] | None:
        return None if self._sizes is None else list(self._sizes)

    def _known(self) -> Sizes:
        if self._sizes is None:
            raise ValueError("the shape has an unknown rank, so it has no list of sizes")
        return self._sizes

    def as_list(self) -> list[Any]:
        """The sizes. Raises ValueError if the rank is unknown."""
        return list(self._known())

    def is_fully_defined(self) -> bool:
        return self._sizes is not None and None not in self._sizes

    def num_elements(self) -> int | None:
        return math.prod(self.as_list()) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        mine, theirs = self._sizes, sizes_of(other)
        if mine is None or theirs is None:
            return True
        pairs = zip(mine, theirs, strict=False)
        return len(mine) == len(theirs) and all(a == b or None in (a, b) for a, b in pairs)

    def is_subtype_of(self, other: TensorShape) -> bool:
        return self.most_specific_compatible_shape(other) == other

    def merge_with(self, other: Any) -> TensorShape:
        """What is known if both shapes hold."""
        self.assert_is_compatible_with(other)
        mine, theirs = self._sizes, sizes_of(other)
        if mine is None or theirs is None:
            return from_checked(theirs if mine is None else mine)
        return from_checked(tuple(b if a is None else a for a, b in zip(mine, theirs, strict=True)))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """What is known if either shape holds."""
        mine, theirs = self._sizes, sizes_of(other)
        if mine is None or theirs is None or len(mine) != len(theirs):
            return from_checked(None)
        return from_checked(tuple(a if a == b else None for a, b in zip(mine, theirs, strict=True)))

    def concatenate(self, other: Any) -> TensorShape:
        theirs = sizes_of(other)
        return from_checked(None if self._sizes is None or theirs is None else self._sizes + theirs)

    def with_rank(self, rank: int) -> TensorShape:
        self.assert_has_rank(rank)
        return self.merge_with([None] * rank)

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self._sizes is not None and len(self._sizes) < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self._sizes is not None and len(self._sizes) > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def assert_has_rank(self, rank: int) -> None:
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}")

    def assert_same_rank(self, other: Any) -> None:
        theirs = TensorShape(other)
        if None not in (self.rank, theirs.rank) and self.rank != theirs.rank:
            raise ValueError(f"Shapes {self} and {theirs} must have the same rank")

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    @overload
    def __getitem__(self, key: int) -> Any: ...
    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    def __getitem__(self, key: int | slice) -> Any:
        if isinstance(key, slice):
            return from_checked(None if self._sizes is None else self._sizes[key])
        return None if self._sizes is None else self._sizes[key]

    def __len__(self) -> int:
        return len(self._known())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._known())

    def __bool__(self) -> bool:
        return self._sizes is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        try:
            return self._sizes == sizes_of(other)
        except (TypeError, ValueError):
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._sizes,)

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        return "<unknown>" if self._sizes is None else str(self._sizes)
