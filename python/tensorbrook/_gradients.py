"""Reverse-mode differentiation, by a tape or of a graph."""

from __future__ import annotations

import contextlib
import enum
import functools
from collections.abc import Callable, Iterator
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._indexed_slices import IndexedSlices
from tensorbrook._missing import refuse
from tensorbrook._operation import GRAPHS
from tensorbrook._tensor import SymbolicTensor, Tensor
from tensorbrook._variable import Variable
from tensorbrook.errors import NotFoundError


class UnconnectedGradients(enum.Enum):
    """What the gradient is for a source on which the target does not depend."""

    NONE = "none"
    ZERO = "zero"


def _is_differentiable(x: Any) -> bool:
    return bool(x.dtype.is_floating or x.dtype.is_complex)


def _source(x: Any) -> Tensor:
    if isinstance(x, Variable):
        return x._native.unwatched_handle
    if not isinstance(x, Tensor):
        raise TypeError(f"gradients are taken for tensors and variables, not for {x!r}")
    return x


def _differentiate(
    tape: _core.Tape | None, targets: Any, sources: Any, seeds: Any, unconnected: Any, name: str
) -> Any:
    """The gradients, in the structure of `sources`."""
    flat_targets = nest.flatten(targets, expand_composites=True)
    flat_seeds = [None] * len(flat_targets) if seeds is None else nest.flatten(seeds, True)
    if len(flat_seeds) != len(flat_targets):
        raise ValueError(f"there are {len(flat_targets)} targets, but {len(flat_seeds)} gradients")
    tensors = [None if y is None else _core.convert(y) for y in flat_targets]
    pairs = [
        (y, None if seed is None else _core.convert(seed, y.dtype))
        for y, seed in zip(tensors, flat_seeds, strict=True)
        if y is not None and _is_differentiable(y)
    ]
    try:
        found = iter(
            _core.gradients(
                tape,
                [y for y, _ in pairs],
                [_source(x) for x in nest.flatten(sources, expand_composites=True)],
                [seed for _, seed in pairs],
                UnconnectedGradients(unconnected) is UnconnectedGradients.ZERO,
                name,
            )
        )
    except NotFoundError as error:
        raise LookupError(error.message) from None

    def gradient_of(source: Any) -> Any:
        if not isinstance(source, CompositeTensor):
            return next(found)
        # Indices and the like stay as they are, so that the gradient is a value of the same type.
        parts = [(x, next(found)) for x in nest.flatten(source, expand_composites=True)]
        if all(gradient is None for _, gradient in parts):
            return None
        filled = [
            _core.convert(g) if g is not None else tf.zeros_like(x) if _is_differentiable(x) else x
            for x, g in parts
        ]
        return nest.pack_sequence_as(source, filled, expand_composites=True)

    def in_graph(x: Tensor | None) -> Tensor | None:
        return None if x is None else _core.in_trace(x)

    results = nest.map_structure(gradient_of, sources)
    return (
        nest.map_structure(in_graph, results, expand_composites=True)
        if _core.is_tracing()
        else results
    )


class GradientTape:
    """Records the ops of its `with` block on watched tensors and trainable variables.

        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(x @ w - y))
        slope = tape.gradient(loss, w)

    It gives one gradient, or any number if it is `persistent`. Nest tapes for higher orders.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watch_variables = persistent, bool(watch_accessed_variables)
        self._watched: tuple[Variable, ...] = ()
        self._tape: _core.Tape | None = None
        self._is_recording = self._is_spent = False

    def __enter__(self) -> GradientTape:
        if self._is_recording:
            raise ValueError("the tape is already recording; it cannot be entered again")
        if self._tape is None:
            self._tape, self._is_spent = _core.Tape(self._watch_variables), False
        else:
            self._tape.resume()
        self._is_recording = True
        return self

    def __exit__(self, *exception: object) -> None:
        if self._tape is not None:
            self._tape.pause()
        self._is_recording = False

    def _started(self) -> _core.Tape:
        if self._tape is None:
            raise RuntimeError("the tape has not been started; use it in a `with` statement")
        return self._tape

    def _spend(self) -> _core.Tape:
        if self._is_spent:
            raise RuntimeError(
                "A non-persistent GradientTape can only be used to compute one set of gradients; "
                "make it with persistent=True"
            )
        tape = self._started()
        if not self._persistent:
            tape.pause()
            self._watched, self._tape, self._is_spent = self.watched_variables(), None, True
        return tape

    def watch(self, tensor: Any) -> None:
        """Records what is computed from now on from the tensors and variables of a structure."""
        for x in nest.flatten(tensor, expand_composites=True):
            if not isinstance(x, (Tensor, Variable)):
                raise ValueError(f"only tensors and variables can be watched, not {x!r}")
            self._started().watch(_source(x))

    def watched_variables(self) -> tuple[Variable, ...]:
        """The variables that it watches, in the order of their first use."""
        if self._tape is None:
            return self._watched
        return Variable._of_handles(self._tape.watched_variables())

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """Leaves the ops of its block out."""
        if not self._is_recording:
            raise RuntimeError("the tape is not recording")
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    def reset(self) -> None:
        """Forgets all that it recorded and watched."""
        self.__exit__()
        self._tape = None
        self.__enter__()

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of `target` for each of `sources`, in their structure.

        One is None if the target does not depend on the source, and an `IndexedSlices` if the
        source was only gathered from.
        """
        if target is None:
            raise TypeError("the target must be a tensor or a structure of tensors, not None")
        # A variable as a target is its value, which the tape has to see being read.
        if any(isinstance(y, Variable) for y in nest.flatten(target)) and not self._is_spent:
            with contextlib.nullcontext() if self._is_recording else self:
                target = tf._convert.as_tensors(target)
        return _differentiate(
            self._spend(), target, sources, output_gradients, unconnected_gradients, "gradient_tape"
        )

    def jacobian(
        self,
        target: Tensor,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: Any = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The gradient of each element of `target`: of its shape, followed by the source's."""
        tape = self._spend()

        def for_source(x: Any) -> Tensor | None:
            if _differentiate(tape, target, x, None, unconnected_gradients, "gradients") is None:
                return None
            return tape.jacobian(target, _source(x))

        return nest.map_structure(for_source, sources)

    def batch_jacobian(
        self,
        target: Tensor,
        source: Tensor,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: Any = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """The Jacobian of each row of `target` for the same row of `source`."""
        if not target.shape[:1].is_compatible_with(source.shape[:1]):
            raise ValueError(f"shapes {target.shape} and {source.shape} differ in the batch size")
        with contextlib.nullcontext() if self._is_recording or self._is_spent else self:
            total = tf.reduce_sum(target, 0)  # The rows are independent, so their sum tells all.
        whole = self.jacobian(total, source, unconnected_gradients)
        return None if whole is None else tf._array.move_axis(whole, len(total.shape), 0)


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """In a graph or a function: a list of the gradients of the sum of `ys` for each of `xs`."""
    refuse("tf.gradients", stop_gradients=stop_gradients)
    sources = list(xs) if isinstance(xs, (list, tuple)) else [xs]
    first = nest.flatten(ys, expand_composites=True)[0]
    own_graph = GRAPHS.get(first.op._node.graph_id) if isinstance(first, SymbolicTensor) else None
    if own_graph is None and not _core.is_tracing():
        raise RuntimeError("tf.gradients is not supported in eager execution; use tf.GradientTape")
    with (
        contextlib.nullcontext()
        if own_graph is None or _core.is_tracing()
        else own_graph.as_default()
    ):
        found: list[Any] = _differentiate(
            None, ys, sources, grad_ys, unconnected_gradients, name or "gradients"
        )
    return found


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function that returns `(result, grad_fn)`, to give it that gradient.

    `grad_fn` takes the gradient of each result, and gives that of each positional argument. If the
    function reads variables, it also takes `variables`, and gives both lists of gradients.
    """

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        args = tf._convert.as_tensors(args, strict=False)
        with GradientTape() as spy:
            result, grad_fn = f(*args, **kwargs)
        variables = list(spy.watched_variables())
        flat_args = nest.flatten(args, expand_composites=True)
        results = [_core.convert(y) for y in nest.flatten(result, expand_composites=True)]

        def backward(arrived: list[Tensor]) -> list[Any]:
            upstream = nest.pack_sequence_as(result, arrived, expand_composites=True)
            upstream = upstream if isinstance(upstream, (list, tuple)) else [upstream]
            if variables:
                for_args, for_variables = grad_fn(*upstream, variables=variables)
            else:
                for_args, for_variables = grad_fn(*upstream), []
            given = nest.flatten(nest.map_structure(_densified, for_args), expand_composites=True)
            if len(given) == sum(isinstance(x, Tensor) for x in flat_args):
                return [*given, *for_variables]
            if len(given) != len(flat_args):
                raise ValueError(
                    f"grad_fn must give {len(flat_args)} gradients, but gave {len(given)}"
                )
            kept = [g for g, x in zip(given, flat_args, strict=True) if isinstance(x, Tensor)]
            return [*kept, *for_variables]

        inputs = [x for x in flat_args if isinstance(x, Tensor)]
        inputs += [v.read_value() for v in variables]
        attached = _core.with_gradient(inputs, results, backward)
        return nest.pack_sequence_as(result, attached, expand_composites=True)

    return decorated


def _densified(gradient: Any) -> Any:
    return _core.convert(gradient) if isinstance(gradient, IndexedSlices) else gradient
