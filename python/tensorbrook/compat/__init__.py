"""Earlier versions of TensorFlow's API."""

from __future__ import annotations

import sys

import tensorbrook as v2
from tensorbrook._missing import explain_missing_names
from tensorbrook.compat import v1

__all__ = ["as_bytes", "as_str", "as_text", "v1", "v2"]

sys.modules[__name__ + ".v2"] = v2


def as_bytes(bytes_or_text: bytes | str, encoding: str = "utf-8") -> bytes:
    """Encodes text, and leaves bytes as they are."""
    return bytes_or_text.encode(encoding) if isinstance(bytes_or_text, str) else bytes_or_text


def as_text(bytes_or_text: bytes | str, encoding: str = "utf-8") -> str:
    """Decodes bytes, and leaves text as it is."""
    return bytes_or_text if isinstance(bytes_or_text, str) else bytes_or_text.decode(encoding)


as_str = as_text

explain_missing_names(__name__)
