"""Functions on tensors of strings. A string is any bytes."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._elementwise import binary, op, unary
from tensorbrook._missing import explain_missing_names
from tensorbrook._tensor import Tensor

strip = unary("StringStrip", "Without white space at both ends.", "input")
regex_full_match = binary(
    "RegexFullMatch", "Whether each matches all of an RE2 pattern.", ("input", "pattern"), False
)


@api("StringLower", 1)
def lower(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """With ASCII's letters in lower case, or all letters if `encoding` is "utf-8"."""
    return op("StringLower", input, encoding=encoding)


@api("StringUpper", 1)
def upper(input: Any, encoding: str = "", name: str | None = None) -> Tensor:
    """As `lower`, in upper case."""
    return op("StringUpper", input, encoding=encoding)


@api("AsString", 1)
def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Numbers as text."""
    return op(
        "AsString",
        input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
    )


@api("StringToNumber", 1)
def to_number(input: Any, out_type: Any = dtypes.float32, name: str | None = None) -> Tensor:
    """Text as numbers."""
    return op("StringToNumber", input, out_type=out_type)


@api("StringToHashBucketFast", 1)
def to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    """A hash of each string in [0, `num_buckets`); it is TensorFlow's."""
    return op("StringToHashBucketFast", input, num_buckets=num_buckets)


@api("StringLength", 1)
def length(input: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """The length in bytes, or with the unit "UTF8_CHAR" in characters."""
    return op("StringLength", input, unit=unit)


@api("Substr", 1)
def substr(input: Any, pos: Any, len: Any, unit: str = "BYTE", name: str | None = None) -> Tensor:
    """Up to `len` units from `pos`, which counts from the end if negative."""
    return op("Substr", input, pos, len, unit=unit)


@api("RegexReplace", 1)
def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    """Replaces the matches of an RE2 pattern."""
    return op("RegexReplace", input, pattern, rewrite, replace_global=replace_global)


@api("StringJoin")
def join(inputs: Any, separator: str = "", name: str | None = None) -> Tensor:
    """Joins tensors element by element."""
    return op("StringJoin", inputs, separator=separator)


@api("ReduceJoin")
def reduce_join(
    inputs: Any,
    axis: Any = None,
    keepdims: bool = False,
    separator: str = "",
    name: str | None = None,
) -> Tensor:
    """Joins the elements along `axis`, or all of them."""
    axes = tf.range(tf.rank(inputs))[::-1] if axis is None else axis
    return op("ReduceJoin", inputs, axes, keep_dims=keepdims, separator=separator)


@api("StringSplit")
def split(input: Any, sep: Any = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """Adds a ragged axis of the pieces between `sep`s, or between runs of white space."""
    x = _core.convert(input)
    flat = tf.reshape(x, [-1])
    indices, pieces, _ = _core.op("StringSplitV2", flat, sep or "", maxsplit=maxsplit)
    if x.ndim == 0:
        return pieces
    if x.ndim not in (1, None):
        raise NotImplementedError("Tensorbrook's tf.strings.split takes a scalar or a vector")
    return tf.RaggedTensor.from_value_rowids(pieces, indices[:, 0], tf.size(flat, dtypes.int64))


explain_missing_names(__name__)
