"""Helpers for extension types."""

from tensorbrook._extension_type import as_dict

__all__ = ["as_dict"]
