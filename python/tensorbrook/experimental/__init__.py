"""Extension types, dispatch, optional values and DLPack."""

from tensorbrook._dispatch import (
    dispatch_for_api,
    dispatch_for_binary_elementwise_apis,
    dispatch_for_unary_elementwise_apis,
    unregister_dispatch_for,
)
from tensorbrook._extension_type import BatchableExtensionType, ExtensionType, ExtensionTypeSpec
from tensorbrook._missing import explain_missing_names
from tensorbrook._optional import Optional
from tensorbrook.experimental import dlpack, extension_type

__all__ = [
    "BatchableExtensionType",
    "ExtensionType",
    "ExtensionTypeSpec",
    "Optional",
    "dispatch_for_api",
    "dispatch_for_binary_elementwise_apis",
    "dispatch_for_unary_elementwise_apis",
    "dlpack",
    "extension_type",
    "unregister_dispatch_for",
]

explain_missing_names(__name__)
