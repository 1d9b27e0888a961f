"""Names that come from a file."""

from __future__ import annotations


def printable(name: object) -> str:
    """With control characters written as escapes, so that it is safe to show."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(name))
