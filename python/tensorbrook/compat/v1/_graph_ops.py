"""Placeholders, collections, and the ops on variables that only a graph needs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, _graph, _scopes
from tensorbrook._api import api
from tensorbrook._graph import GraphKeys, home_graph
from tensorbrook._tensor import Tensor


class name_scope:
    """As `tf.name_scope`, with `default_name` if `name` is None, and in the graph of `values`."""

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Any = None
    ) -> None:
        if not isinstance(default_name, (str, type(None))):
            raise TypeError(f"default_name must be a string, not {default_name!r}")
        if name is None and default_name is None and values is not None:
            raise ValueError("At least one of name and default_name must be provided")
        self.name = default_name if name is None else name
        self._values = values
        self._open: list[contextlib.ExitStack] = []

    def __enter__(self) -> str:
        with contextlib.ExitStack() as stack:
            stack.enter_context(_graph.in_graph_of(self._values))
            prefix = stack.enter_context(_scopes.name_scope(self.name or ""))
            self._open.append(stack.pop_all())
        return prefix

    def __exit__(self, *exception: object) -> None:
        self._open.pop().close()


@api("Placeholder")
def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor that each run must feed."""
    if not _core.is_tracing():
        raise RuntimeError("tf.compat.v1.placeholder is not compatible with eager execution")
    tensor: Tensor = _core.op("Placeholder", dtype=dtype, shape=tf.TensorShape(shape))
    tensor.__dict__["_graph"] = home_graph()
    return tensor


@api("PlaceholderWithDefault")
def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A tensor that is `input` in a run that does not feed it."""
    tensor: Tensor = _core.op("PlaceholderWithDefault", input, shape=tf.TensorShape(shape))
    return tensor


def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Any:
    """A `SparseTensor` that each run must feed, with a `SparseTensorValue`."""
    rank = tf.TensorShape(shape).rank
    with _scopes.name_scope(name or "sparse_placeholder"):
        return tf.SparseTensor(
            placeholder(tf.int64, [None, rank], "indices"),
            placeholder(dtype, [None], "values"),
            placeholder(tf.int64, [rank], "shape"),
        )


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """See `Graph.get_collection`."""
    return home_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """The collection itself, to change."""
    return home_graph().get_collection_ref(key)


def add_to_collection(name: Any, value: Any) -> None:
    """Appends to a collection of the default graph."""
    home_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """Appends to several collections of the default graph."""
    home_graph().add_to_collections(names, value)


def global_variables(scope: str | None = None) -> list[Any]:
    """The default graph's variables, but for the local ones."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    """The variables that were made for the collection `LOCAL_VARIABLES`, which is not saved."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    """The variables that optimizers update by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Any], name: str = "init") -> Any:
    """An op that gives the variables their first values. None in eager execution."""
    initializers = [variable.initializer for variable in parts_of(var_list)]
    with _graph.in_graph_of(initializers):
        return _scopes.group(*initializers, name=name)


def global_variables_initializer() -> Any:
    """The same for `global_variables()`."""
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    """The same for `local_variables()`."""
    return variables_initializer(local_variables())


def parts_of(variables: Iterable[Any]) -> list[Any]:
    """`variables`, with each partitioned one replaced by its parts."""
    return [x for v in variables for x in ([v] if isinstance(v, tf.Variable) else v)]


def is_variable_initialized(variable: Any) -> Tensor:
    """A bool scalar."""
    op = "VarIsInitializedOp" if variable._native.is_resource else "IsVariableInitialized"
    with _graph.in_graph_of(variable):
        result: Tensor = _core.op(op, variable._native.unwatched_handle)
    return result


def report_uninitialized_variables(var_list: Iterable[Any] | None = None) -> Any:
    """The names of those that have no value; by default among the global and local ones."""
    chosen = global_variables() + local_variables() if var_list is None else parts_of(var_list)
    with _graph.in_graph_of(chosen):
        names = tf.constant([variable.op.name for variable in chosen], tf.string)
        lacking = [~is_variable_initialized(variable) for variable in chosen]
        return tf.boolean_mask(names, lacking) if chosen else names


class _AnyVariable(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, tf.Variable)


class Variable(metaclass=_AnyVariable):
    """Makes a `tf.Variable` that joins `collections` instead of `GLOBAL_VARIABLES`."""

    def __new__(
        cls,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Sequence[Any] | None = None,
        **options: Any,
    ) -> Any:
        variable = tf.Variable(initial_value, trainable, **options)
        _graph.hold(variable, collections)
        return variable


def assign(ref: Any, value: Any, validate_shape: Any = None, *, name: str | None = None) -> Any:
    """`ref.assign(value)`."""
    return ref.assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """`ref.assign_add(value)`."""
    return ref.assign_add(value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """`ref.assign_sub(value)`."""
    return ref.assign_sub(value, name=name)


def scatter_update(ref: Any, indices: Any, updates: Any, *, name: str | None = None) -> Any:
    """Replaces some rows of a variable."""
    return ref._change("assign", updates, _core.convert(indices), name, True)


def scatter_add(ref: Any, indices: Any, updates: Any, *, name: str | None = None) -> Any:
    """Adds to some rows of a variable."""
    return ref._change("add", updates, _core.convert(indices), name, True)
