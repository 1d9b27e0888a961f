"""A pass over a dataset, as a value that functions can take."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._optional import Optional, _ElementSpec
from tensorbrook._records import Record
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec


class Iterator(CompositeTensor):
    """One pass over a dataset. Traced functions may advance it too."""

    def __init__(self, handle: Tensor, element_spec: Any) -> None:
        self._handle, self.element_spec = handle, element_spec

    def __iter__(self) -> Iterator:
        return self

    def __next__(self) -> Any:
        return self.get_next() if _core.is_tracing() else _core.next_element(self._handle)

    def _advance(self, required: bool) -> Optional:
        return Optional(
            _core.op("_DatasetNext", self._handle, required=required), self.element_spec
        )

    def get_next(self) -> Any:
        """The next element. Raises OutOfRangeError at the end."""
        return self._advance(required=True).get_value()

    def get_next_as_optional(self) -> Optional:
        """The next element, or an empty optional at the end."""
        return self._advance(required=False)

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _ITERATOR, (self._handle, _ElementSpec(self.element_spec))


class IteratorSpec(TypeSpec):
    """The type of an `Iterator`."""

    value_type = Iterator

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _ITERATOR, (TensorSpec([], dtypes.resource), _ElementSpec(self.element_spec))


_ITERATOR = Record(
    "tf.data.Iterator",
    ("handle", "element_spec"),
    lambda fields: Iterator(fields["handle"], fields["element_spec"].spec),
    lambda fields: IteratorSpec(fields["element_spec"].spec),
    batchable=False,
)
