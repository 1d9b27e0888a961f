"""Loops and branches on tensors. Eagerly they are Python's; in a graph each becomes one op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import as_tensors
from tensorbrook._elementwise import described
from tensorbrook._operation import Operation
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._type_spec import TensorSpec, TypeSpec
from tensorbrook.autograph._conversion import convert

Branch = Callable[[], Any]


def _require_callables(**functions: Any) -> None:
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"`{name}` must be callable, but is {function!r}")


def predicate(value: Any) -> Tensor:
    """Python's truth of a tensor with one element, as a bool scalar."""
    tensor = _core.convert(value)
    if tensor.dtype is not dtypes.bool:
        tensor = tf.not_equal(tensor, tf.zeros_like(tensor))
    return tensor if tensor.ndim == 0 else tf.reshape(tensor, [])


def conform(value: Any, model: Any) -> Any:
    """`as_tensors(value)`, where a Python number takes the dtype of its counterpart in `model`."""
    if isinstance(model, Tensor) and isinstance(value, (int, float)):
        return tf.convert_to_tensor(value, dtype_hint=model.dtype)
    sequences = (list, tuple)
    if isinstance(value, sequences) and isinstance(model, sequences) and len(value) == len(model):
        return nest._like(model, list(map(conform, value, model)))
    return as_tensors(value, strict=False)


def _choose(selector: Tensor, branches: Sequence[Branch], name: str) -> Any:
    def traced(branch: Branch) -> Branch:
        def run() -> Any:
            result = convert(branch)()
            # A graph runs only what is fetched, so an op among the results must be a tensor too.
            ready = nest.map_structure(lambda x: True if isinstance(x, Operation) else x, result)
            return as_tensors(ready)

        return run

    with _core.name_scope(name):
        return _core.branch(selector, [traced(branch) for branch in branches])


def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
) -> Any:
    """Runs only the branch that `pred` picks. In a graph, results may differ only in shapes."""
    _require_callables(true_fn=true_fn, false_fn=false_fn)
    assert true_fn is not None and false_fn is not None
    if not _core.is_tracing():
        return true_fn() if pred else false_fn()
    return _choose(predicate(pred), [true_fn, false_fn], name or "cond")


def case(
    pred_fn_pairs: Sequence[tuple[Any, Branch]],
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """Runs the first branch whose predicate holds, or else `default`.

    It is an error if none does and there is no default, or if several do and they are `exclusive`.
    """
    if not isinstance(pred_fn_pairs, (list, tuple)):
        raise TypeError("pred_fn_pairs must be a list of (predicate, callable) pairs")
    tests = [predicate(test) for test, _ in pred_fn_pairs]
    branches = [branch for _, branch in pred_fn_pairs]
    count = tf.reduce_sum(tf.cast(tests, dtypes.int32))
    checks = [tf.Assert(count <= 1, ["more than one condition holds"])] if exclusive else []
    if default is None:
        checks.append(tf.Assert(count >= 1, ["no condition holds, and there is no default"]))
    with tf.control_dependencies(checks):
        index = tf.argmax(tf.cast([*tests, True], dtypes.int32), output_type=dtypes.int32)
    return switch_case(index, branches, default, name)


def switch_case(
    branch_index: Any,
    branch_fns: Any,
    default: Branch | None = None,
    name: str = "switch_case",
) -> Any:
    """Runs the branch at `branch_index`; if there is none, `default`, or else the last.

    `branch_fns` is a list of callables, or a dict or a list of pairs with the keys 0, 1, ...
    """
    items: list[Any] = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    by_index: dict[int, Any] = dict(enumerate(items) if all(map(callable, items)) else items)
    if not items or sorted(by_index) != list(range(len(items))):
        raise ValueError(f"the branch indices must be 0, 1, ..., but are {sorted(by_index)}")
    branches = [by_index[i] for i in range(len(items))] + ([] if default is None else [default])
    _require_callables(**{f"branch {i}": branch for i, branch in enumerate(branches)})
    if _core.is_tracing():
        return _choose(_core.convert(branch_index, dtypes.int32), branches, name)
    index = int(branch_index)
    return branches[index if 0 <= index < len(branches) else -1]()


def invariant_for(value: Any, given: Any) -> Any:
    """The spec of a loop variable, from its first value and from a shape, a spec or None."""
    if isinstance(value, Tensor):
        shape = given.shape if isinstance(given, TensorSpec) else given
        return TensorSpec(value.shape if shape is None else shape, value.dtype)
    if isinstance(value, CompositeTensor) and isinstance(given, TypeSpec):
        return given
    if isinstance(value, CompositeTensor) and isinstance(given, TensorShape):
        with_shape = getattr(value._type_spec, "with_shape", None)
        return value if with_shape is None else with_shape(given)
    if given is None or not nest.is_nested(value):
        return value
    pairs = zip(nest._items(value), nest._items(given), strict=True)
    return nest._like(value, [invariant_for(*pair) for pair in pairs])


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """`while cond(*loop_vars): loop_vars = body(*loop_vars)`; returns the last `loop_vars`.

    In a graph, the variables must keep their structure, dtypes and static shapes; a shape may
    change within its entry of `shape_invariants`, which is a `TensorShape` or a `TypeSpec`.
    """
    _require_callables(cond=cond, body=body)
    if not isinstance(loop_vars, (list, tuple)) or not loop_vars:
        raise ValueError(f"loop_vars must be a list or a tuple with an item, not {loop_vars!r}")

    def step(state: Any) -> Any:
        result = convert(body)(*state)
        is_bare = len(state) == 1 and not (
            isinstance(result, (list, tuple))
            and len(result) == 1
            and nest.is_nested(result[0]) == nest.is_nested(state[0])
        )
        result = [result] if is_bare else result
        if not isinstance(result, (list, tuple)) or len(result) != len(state):
            raise ValueError(f"the loop has {len(state)} variables, but its body gives {result!r}")
        return conform(result, state)

    state = as_tensors(loop_vars)
    if _core.is_tracing():
        limit = None if maximum_iterations is None else tf.cast(maximum_iterations, dtypes.int32)
        invariant = invariant_for(state, shape_invariants)
        with _core.name_scope(name or "while"):
            state = _core.loop(
                lambda s: predicate(convert(cond)(*s)), step, state, invariant, limit
            )
    else:
        count = 0
        while (maximum_iterations is None or count < int(maximum_iterations)) and cond(*state):
            state, count = step(state), count + 1
    return state if back_prop else _without_gradient(state)


def _without_gradient(structure: Any) -> Any:
    return nest.map_structure(tf.stop_gradient, structure, expand_composites=True)


def _as_rows(elems: Any) -> Any:
    rows = as_tensors(elems)
    for leaf in nest.flatten(rows):
        if isinstance(leaf, Tensor) and leaf.ndim == 0:
            raise ValueError("elems must be tensors with at least one axis, but one is a scalar")
    return nest.map_structure(tf._array.with_dense_gradient, rows, expand_composites=True)


def _as_declared(signature: Any, value: Any) -> Any:
    if isinstance(signature, (dtypes.DType, TensorSpec)):
        dtype = signature.dtype if isinstance(signature, TensorSpec) else signature
        return tf.convert_to_tensor(value, dtype)
    if isinstance(signature, tf.RaggedTensorSpec) and isinstance(value, Tensor):
        return tf._ragged.as_row(value, signature.ragged_rank)
    if not isinstance(value, CompositeTensor) or not signature.is_compatible_with(value):
        raise ValueError(f"the function of map_fn gives {value!r}, which is not a {signature}")
    return value


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """Applies `fn` to each row of `elems`, which may be a structure, and stacks the results."""
    _require_callables(fn=fn)
    signature = dtype if fn_output_signature is None else fn_output_signature
    if signature is None and isinstance(elems, tf.RaggedTensor):
        signature = elems._type_spec._unbatch()

    def step(row: Any) -> Any:
        result = convert(fn)(row)
        if signature is None:
            return as_tensors(result)
        if not nest.is_nested(signature):
            return _as_declared(signature, result)
        return nest.map_structure(_as_declared, signature, result, check_types=False)

    with _core.name_scope(name or "map"):
        stacked = _core.map_rows(step, _as_rows(elems))
    return stacked if back_prop else _without_gradient(stacked)


def vectorized_map(
    fn: Callable[[Any], Any], elems: Any, fallback_to_while_loop: bool = True, warn: bool = True
) -> Any:
    """The result of TensorFlow's function of this name, computed by `map_fn`."""
    return map_fn(fn, elems)


def _rows(elems: Any, part: slice | int) -> Any:
    return nest.map_structure(lambda x: x[part], elems, expand_composites=True)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """`state = fn(state, row)` for each row of `elems`; returns the states, stacked.

    Without an `initializer`, the first row is the first state.
    """
    _require_callables(fn=fn)
    elems = _as_rows(elems)

    def run(rows: Any, first: Any) -> Any:
        return _core.scan_rows(
            lambda s, row: conform(convert(fn)(s, row), s), rows, first, bool(reverse)
        )

    def join(first: Tensor, rest: Tensor) -> Tensor:
        return tf.concat([rest, first[None]] if reverse else [first[None], rest], 0)

    with _core.name_scope(name or "scan"):
        if initializer is not None:
            states = run(elems, as_tensors(initializer))
        else:
            first = _rows(elems, -1 if reverse else 0)
            rest = run(_rows(elems, slice(None, -1) if reverse else slice(1, None)), first)
            states = nest.map_structure(join, first, rest, expand_composites=True)
    return states if back_prop else _without_gradient(states)


def _folding(function_name: str, reverse: bool, doc: str) -> Callable[..., Any]:
    def fold(
        fn: Callable[[Any, Any], Any],
        elems: Any,
        initializer: Any = None,
        parallel_iterations: int = 10,
        back_prop: bool = True,
        swap_memory: bool = False,
        name: str | None = None,
    ) -> Any:
        _require_callables(fn=fn)
        elems = _as_rows(elems)
        count = _core.composite("count_rows", elems)

        def row(i: Any) -> Any:
            return _core.composite("row_at", elems, _core.convert(count - 1 - i if reverse else i))

        def step(i: Any, state: Any) -> tuple[Any, Any]:
            return i + 1, convert(fn)(state, row(i))

        with _core.name_scope(name or function_name):
            start = (1, row(0)) if initializer is None else (0, initializer)
            return while_loop(lambda i, _: i < count, step, start, back_prop=back_prop)[1]

    return described(fold, function_name, doc)


foldl = _folding("foldl", False, "The last state of `scan`.")
foldr = _folding("foldr", True, "As `foldl`, from the last row to the first.")
