"""Calling Python from a graph."""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes, errors, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._gradients import GradientTape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec

Flat = Callable[[list[Tensor]], list[Tensor]]

_STATUS_OF: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
}


def _apply(function: Flat, inputs: list[Tensor], specs: Sequence[TensorSpec]) -> list[Tensor]:
    """Calls `function` eagerly, now or whenever the graph runs."""

    def guarded(tensors: list[Tensor]) -> list[Tensor]:
        try:
            return function(tensors)
        except errors.OpError:
            raise
        except Exception as error:
            kinds = (kind for base, kind in _STATUS_OF.items() if isinstance(error, base))
            text = f"{type(error).__name__}: {error}"
            raise next(kinds, errors.UnknownError)(None, None, text) from error

    def in_run(tensors: list[Tensor]) -> list[Tensor]:
        with _core.eager_scope():  # A tape outside the graph must not see these ops.
            return guarded(tensors)

    if not _core.is_tracing():
        return guarded(inputs)
    outputs: list[Tensor] = _core.op(
        "_PyFunction", _core.callback(in_run), inputs, Tout=[spec.dtype for spec in specs]
    )
    for output, spec in zip(outputs, specs, strict=True):
        output.set_shape(spec.shape)
    return outputs


def _flat_results(result: Any, declared: Any) -> list[Tensor]:
    specs = _specs(declared)
    is_many = isinstance(declared, (list, tuple)) and isinstance(result, (list, tuple))
    results = list(result) if is_many else [result] if specs else []
    if specs and len(results) != len(specs):
        raise ValueError(f"the function gives {len(results)} values, but Tout has {len(specs)}")
    tensors = []
    for spec, value in zip(specs, results, strict=False):
        if isinstance(spec, TensorSpec):
            value = _core.convert(value, spec.dtype)
        tensors += _core.flatten_as(spec, value)
    return tensors


def _specs(declared: Any) -> list[TypeSpec]:
    items = declared if isinstance(declared, (list, tuple)) else [declared]
    return [x if isinstance(x, TypeSpec) else TensorSpec(None, x) for x in items]


def _packed(tensors: list[Tensor], declared: Any) -> Any:
    results = _core.pack(_specs(declared), tensors)
    if not results and _core.is_tracing():
        return _core.last_operation()
    return results if isinstance(declared, (list, tuple)) else results[0]


def py_function(
    func: Any = None, inp: Any = None, Tout: Any = None, name: str | None = None
) -> Any:
    """Calls `func(*inp)` eagerly each time that the graph runs. With only `Tout`, a decorator.

    `Tout` is the dtype or spec of the result, or a list of them. It is differentiable for `inp`; in
    a graph, the gradient calls `func` a second time. Such a graph cannot be saved.
    """
    if func is None:
        return lambda f: functools.wraps(f)(lambda *args: py_function(f, args, Tout, name))
    values = [x if isinstance(x, CompositeTensor) else _core.convert(x) for x in inp]
    inputs, input_specs = _core.flatten(values), _core.spec_of(values)
    output_specs = _core.tensor_specs(_specs(Tout))

    def forward(tensors: list[Tensor]) -> list[Tensor]:
        return _flat_results(func(*_core.pack(input_specs, tensors)), Tout)

    if not _core.is_tracing():
        return _packed(_apply(forward, inputs, output_specs), Tout)

    floats = [i for i, x in enumerate(inputs) if x.dtype.is_floating or x.dtype.is_complex]

    def pull_back(tensors: list[Tensor]) -> list[Tensor]:
        own, arrived = [tf.identity(x) for x in tensors[: len(inputs)]], tensors[len(inputs) :]
        with GradientTape() as tape:
            tape.watch(sources := [own[i] for i in floats])
            results = forward(own)
        return [_core.convert(g) for g in tape.gradient(results, sources, arrived, "zero")]

    def backward(arrived: list[Tensor]) -> list[Tensor]:
        specs = [TensorSpec.from_tensor(inputs[i]) for i in floats]
        return _apply(pull_back, inputs + arrived, specs)

    with _core.name_scope(name or "EagerPyFunc"):
        outputs = _apply(forward, inputs, output_specs)
        if floats and outputs:
            outputs = _core.with_gradient([inputs[i] for i in floats], outputs, backward)
    return _packed(outputs, Tout)


def numpy_function(
    func: Any = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """As `py_function`, but `func` takes and gives NumPy arrays, and there is no gradient."""
    if func is None:
        return lambda f: functools.wraps(f)(lambda *args: numpy_function(f, args, Tout))

    def call(tensors: list[Tensor]) -> list[Tensor]:
        return _flat_results(func(*(x.numpy() for x in tensors)), Tout)

    specs = _core.tensor_specs(_specs(Tout))
    return _packed(_apply(call, [_core.convert(x) for x in inp], specs), Tout)


class _Text(str):
    def __repr__(self) -> str:
        return str(self)


def print(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Any:
    """Prints tensors and Python values each time that the graph runs, by default to stderr."""
    leaves = nest.flatten(inputs)
    dynamic = {
        i: x for i, x in enumerate(leaves) if tf.is_tensor(x) or isinstance(x, CompositeTensor)
    }
    values = tf._convert.as_tensors(list(dynamic.values()))
    specs = _core.spec_of(values)

    def text_of(x: Any) -> _Text:
        if not isinstance(x, Tensor):
            return _Text(x)
        if x.dtype is dtypes.string and x.ndim == 0:
            return _Text(x.numpy().decode(errors="replace"))
        threshold = sys.maxsize if summarize < 0 else 2 * summarize
        with np.printoptions(edgeitems=max(summarize, 1), threshold=threshold):
            shown = np.array2string(np.asarray(x), formatter={"float_kind": "{:.9g}".format})
        return _Text(shown)

    def show(tensors: list[Tensor]) -> list[Tensor]:
        now = dict(zip(dynamic, _core.pack(specs, tensors), strict=True))
        shown = [text_of(now[i]) if i in now else x for i, x in enumerate(leaves)]
        builtins.print(
            *nest.pack_sequence_as(inputs, shown),
            sep=sep,
            end=end,
            file=output_stream or sys.stderr,
        )
        return []

    _apply(show, _core.flatten(values), [])
    return _core.last_operation()
