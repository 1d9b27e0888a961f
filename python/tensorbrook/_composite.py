"""The base class of values that consist of several tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tensorbrook import _core

if TYPE_CHECKING:
    from tensorbrook._records import Record
    from tensorbrook._type_spec import TypeSpec


class CompositeTensor:
    """A value whose tensors pass through functions, loops and datasets. Ops dispatch on it."""

    __slots__ = ()

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        """Its record, and a value for each of the record's fields."""
        raise NotImplementedError

    @property
    def _type_spec(self) -> TypeSpec:
        spec: TypeSpec = _core.spec_of(self)
        return spec
