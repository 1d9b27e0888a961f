"""The types of values. The engine compares, relaxes and batches them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._composite import CompositeTensor
from tensorbrook._shape import TensorShape

if TYPE_CHECKING:
    from tensorbrook._records import Record


class TypeSpec:
    """The static part of a value: all of it but the elements of its tensors."""

    __slots__ = ()

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        """The record of its values, and a spec for each of the record's fields."""
        raise NotImplementedError(
            f"{type(self).__name__} derives from tf.TypeSpec itself, which Tensorbrook does not "
            "support; define a tf.experimental.ExtensionType"
        )

    @property
    def value_type(self) -> type:
        """The class of the values that have this spec."""
        raise NotImplementedError

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one value could have both types."""
        if not isinstance(spec_or_value, TypeSpec):
            spec_or_value = type_spec_from_value(spec_or_value)
        return _core.is_compatible(self, spec_or_value)

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every value of this type also has the other."""
        return isinstance(other, TypeSpec) and _core.is_subtype(self, other)

    def most_specific_common_supertype(self, others: Sequence[Any]) -> TypeSpec | None:
        """The narrowest spec that covers all; None if they differ in more than shapes."""
        common: TypeSpec | None = self
        for other in others:
            common = None if common is None else _core.common_supertype(common, other)
        return common

    def most_specific_compatible_type(self, other: TypeSpec) -> TypeSpec:
        common = self.most_specific_common_supertype([other])
        if common is None:
            raise ValueError(f"No TypeSpec is compatible with both {self} and {other}")
        return common

    def _batch(self, batch_size: int | None) -> Any:
        return _core.batched(self, -1 if batch_size is None else batch_size)

    def _unbatch(self) -> Any:
        return _core.unbatched(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TypeSpec) and _core.specs_are_equal(self, other)

    def __hash__(self) -> int:
        return _core.spec_hash(self)


class TensorSpec(TypeSpec):
    """The shape and dtype of a tensor."""

    __slots__ = ("_dtype", "_name", "_shape")

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape, self._dtype, self._name = TensorShape(shape), dtypes.as_dtype(dtype), name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> TensorSpec:
        return cls(tensor.shape, tensor.dtype, name)

    from_spec = from_tensor

    @property
    def shape(self) -> TensorShape:
        return self._shape

    @property
    def dtype(self) -> dtypes.DType:
        return self._dtype

    @property
    def name(self) -> str | None:
        return self._name

    @property
    def value_type(self) -> type:
        return tf.Tensor

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self.dtype!r}, name={self.name!r})"


def type_spec_from_value(value: Any) -> Any:
    """The spec of a tensor, of a composite value, or of what converts to a tensor."""
    if isinstance(value, CompositeTensor):
        return value._type_spec
    if isinstance(value, list) and value and all(isinstance(x, CompositeTensor) for x in value):
        return type_spec_from_value(value[0])._batch(len(value))
    try:
        return TensorSpec.from_tensor(value if tf.is_tensor(value) else _core.convert(value))
    except (TypeError, ValueError):
        raise TypeError(f"Could not build a TypeSpec for {value!r}") from None
