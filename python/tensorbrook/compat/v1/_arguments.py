"""Functions that TensorFlow 1 calls with other names for their arguments, or in another order."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tensorbrook._missing import missing

# Options that change no result on one CPU.
_IGNORED = ("colocate_gradients_with_ops", "strict", "use_cudnn_on_gpu")


def older(module: ModuleType, function_name: str, parameters: str) -> Callable[..., Any]:
    """That function, with `parameters` in this order. One written "old>new" is passed as `new`."""
    function = getattr(module, function_name)
    targets = {word.split(">")[0]: word.split(">")[-1] for word in parameters.split()}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind, default=None) for name in targets])

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        passed = {}
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if value is None or name in _IGNORED:
                continue
            if targets[name] in passed:
                raise ValueError(f"`{name}` is another name for `{targets[name]}`; give only one")
            passed[targets[name]] = value
        return function(**passed)

    call.__dict__["__signature__"] = signature
    return call


def inherit_names(module: str, base: ModuleType) -> None:
    """Makes the module called `module` answer with the public names of `base` that it lacks."""

    def find(name: str) -> Any:
        if name.startswith("_") or not hasattr(base, name):
            missing(module)(name)
        return getattr(base, name)

    sys.modules[module].__dict__["__getattr__"] = find
