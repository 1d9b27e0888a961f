"""A value that may turn out to be absent when the graph runs."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import as_tensors
from tensorbrook._records import Record
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec


class _ElementSpec:
    """Keeps the specs of the contents from counting as tensors of the optional itself."""

    def __init__(self, spec: Any) -> None:
        self.spec = spec

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ElementSpec) and _core.specs_are_equal([self.spec], [other.spec])

    def __hash__(self) -> int:
        return _core.spec_hash([self.spec])

    def __repr__(self) -> str:
        return repr(self.spec)


class Optional(CompositeTensor):
    """A structure of tensors, or nothing. Make one with `from_value` or `empty`."""

    def __init__(self, variant: Tensor, element_spec: Any) -> None:
        self._variant = variant
        self.element_spec = element_spec

    @staticmethod
    def from_value(value: Any) -> Optional:
        value = _core.convert(value) if isinstance(value, list) else as_tensors(value)
        return Optional(_core.op("OptionalFromValue", _core.flatten(value)), _core.spec_of(value))

    @staticmethod
    def empty(element_spec: Any) -> Optional:
        return Optional(_core.op("OptionalNone"), element_spec)

    def has_value(self, name: str | None = None) -> Tensor:
        """A bool scalar."""
        present: Tensor = _core.op("OptionalHasValue", self._variant)
        return present

    def get_value(self, name: str | None = None) -> Any:
        """The value. Raises InvalidArgumentError if there is none."""
        specs = _core.tensor_specs(self.element_spec)
        tensors = _core.op(
            "OptionalGetValue",
            self._variant,
            output_types=[spec.dtype for spec in specs],
            output_shapes=[spec.shape for spec in specs],
        )
        return _core.pack(self.element_spec, tensors)

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self._variant, _ElementSpec(self.element_spec))

    def __repr__(self) -> str:
        return f"<tf.experimental.Optional of {self.element_spec}>"


class OptionalSpec(TypeSpec):
    """The type of an `Optional`."""

    value_type = Optional

    def __init__(self, element_spec: Any) -> None:
        self.element_spec = element_spec

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (TensorSpec([], dtypes.variant), _ElementSpec(self.element_spec))

    def __repr__(self) -> str:
        return f"OptionalSpec({self.element_spec})"


_RECORD = Record(
    "tf.Optional",
    ("variant", "element_spec"),
    lambda fields: Optional(fields["variant"], fields["element_spec"].spec),
    lambda fields: OptionalSpec(fields["element_spec"].spec),
    batchable=False,
)
