"""Every op of the engine, under TensorFlow's name and with keyword arguments only.

    tf.raw_ops.Einsum(inputs=[a, b], equation="ij,jk->ik")

An op with several outputs gives a named tuple. docs/ops.md lists the ops.
"""

from __future__ import annotations

import collections
import inspect
import keyword
from collections.abc import Callable
from typing import Any

from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._missing import missing


def _python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def __getattr__(op_name: str) -> Callable[..., Any]:
    description = None if op_name.startswith("_") else _core.describe_op(op_name)
    if description is None:
        missing(__name__)(op_name)
    inputs, outputs, attrs = description
    empty, kind = inspect.Parameter.empty, inspect.Parameter.KEYWORD_ONLY
    defaults = dict.fromkeys(inputs, empty)
    defaults |= {attr: default if has_default else empty for attr, has_default, default in attrs}
    signature = inspect.Signature(
        [inspect.Parameter(_python_name(k), kind, default=v) for k, v in defaults.items()]
        + [inspect.Parameter("name", kind, default=None)]
    )
    make_class: Any = collections.namedtuple
    results = make_class(op_name, outputs, rename=True) if len(outputs) > 1 else None

    def apply(*args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{op_name} only takes keyword args: {signature}")
        signature.bind(**kwargs)
        result = _core.op(
            op_name,
            *(kwargs[_python_name(name)] for name in inputs),
            **{attr: kwargs.get(_python_name(attr)) for attr, _, _ in attrs},
        )
        return result if results is None else results(*result)

    apply.__name__ = apply.__qualname__ = op_name
    apply.__doc__ = f"Applies the op {op_name}, which gives: {', '.join(outputs) or 'nothing'}."
    apply.__dict__["__signature__"] = signature
    function = globals()[op_name] = api(op_name)(apply)
    return function


def __dir__() -> list[str]:
    return _core.op_names()
