"""The types of tensors' elements."""

from __future__ import annotations

import builtins
from typing import Any

import numpy as np

from tensorbrook._missing import explain_missing_names

_BY_NUMBER: dict[int, DType] = {}
_BY_ALIAS: dict[object, DType] = {}


class DType:
    """The type of a tensor's elements. There is one object for each, such as `tf.float32`."""

    __slots__ = ("_kind", "as_datatype_enum", "name", "size")
    name: str
    as_datatype_enum: int
    size: int
    _kind: str

    def __new__(cls, type_enum: Any) -> DType:
        return as_dtype(type_enum)

    @property
    def as_numpy_dtype(self) -> Any:
        """NumPy's scalar type. bfloat16 has one only with ml_dtypes, and is float32 otherwise."""
        if self is bfloat16:
            try:
                return __import__("ml_dtypes").bfloat16
            except ImportError:
                return np.float32
        return np.object_ if self._kind == "O" else np.dtype(self.name).type

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "f"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "u"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "c"

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "b"

    @property
    def is_numeric(self) -> builtins.bool:
        return self._kind in "fiuc"

    @property
    def is_numpy_compatible(self) -> builtins.bool:
        return self is not resource and self is not variant

    @property
    def base_dtype(self) -> DType:
        return self

    @property
    def real_dtype(self) -> DType:
        """The dtype of a complex number's parts; any other dtype itself."""
        return float32 if self is complex64 else float64 if self is complex128 else self

    @property
    def max(self) -> Any:
        """The largest finite value."""
        if self is bfloat16:
            return float.fromhex("0x1.FEp127")
        if not (self.is_floating or self.is_integer):
            raise TypeError(f"{self!r} has no smallest or largest value")
        return np.finfo(self.name).max if self.is_floating else np.iinfo(self.name).max

    @property
    def min(self) -> Any:
        """The most negative finite value."""
        return np.iinfo(self.name).min if self.is_integer else -self.max

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is other or (other is not None and self is as_dtype(other))
        except TypeError:
            return False

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: '{self.name}'>"


def _define(name: str, number: int, kind: str, size: int, *aliases: object) -> DType:
    dtype = object.__new__(DType)
    dtype.name, dtype.as_datatype_enum, dtype._kind, dtype.size = name, number, kind, size
    _BY_NUMBER[number] = dtype
    _BY_ALIAS.update(dict.fromkeys((name, number, *aliases), dtype))
    return dtype


float16 = half = _define("float16", 19, "f", 2, "half")
bfloat16 = _define("bfloat16", 14, "f", 2)
float32 = _define("float32", 1, "f", 4, "float", float)
float64 = double = _define("float64", 2, "f", 8, "double")
complex64 = _define("complex64", 8, "c", 8)
complex128 = _define("complex128", 18, "c", 16)
int8 = _define("int8", 6, "i", 1)
int16 = _define("int16", 5, "i", 2)
int32 = _define("int32", 3, "i", 4)
int64 = _define("int64", 9, "i", 8)
uint8 = _define("uint8", 4, "u", 1)
uint16 = _define("uint16", 17, "u", 2)
uint32 = _define("uint32", 22, "u", 4)
uint64 = _define("uint64", 23, "u", 8)
bool = _define("bool", 10, "b", 1)
string = _define("string", 7, "O", 8)
resource = _define("resource", 20, "O", 8)
variant = _define("variant", 21, "O", 8)


def as_dtype(type_value: Any) -> DType:
    """The DType for a name, a NumPy dtype, a Python type or TensorFlow's number."""
    if isinstance(type_value, DType):
        return type_value
    try:
        if type_value in _BY_ALIAS:
            return _BY_ALIAS[type_value]
        if type_value is not None and not isinstance(type_value, (str, int)):
            if hasattr(type_value, "as_datatype_enum"):
                return _BY_NUMBER[type_value.as_datatype_enum]
            given = np.dtype(type_value)
            return string if given.kind in "SUO" else _BY_ALIAS[given.name]
    except (KeyError, TypeError):
        pass
    raise TypeError(f"Cannot convert {type_value!r} to a DType")


explain_missing_names(__name__)
