"""Graphs that are built first and run later, their collections, and the default one."""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, _scopes, nest
from tensorbrook._convert import convert_to_tensor
from tensorbrook._operation import GRAPHS, Operation
from tensorbrook._tensor import SymbolicTensor, Tensor
from tensorbrook._variable import CREATION_LISTENERS, Variable
from tensorbrook.errors import OpError


class GraphKeys:
    """The names of the standard collections."""

    GLOBAL_VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    MODEL_VARIABLES = "model_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    GLOBAL_STEP = "global_step"
    LOSSES = "losses"
    SUMMARIES = "summaries"
    TABLE_INITIALIZERS = "table_initializer"
    TRAIN_OP = "train_op"
    UPDATE_OPS = "update_ops"


@contextlib.contextmanager
def as_value_errors(kind: type[OpError] = OpError) -> Iterator[None]:
    """For what is a mistake in the program, whatever status the engine gives it."""
    try:
        yield
    except kind as error:
        raise ValueError(error.message) from None


class _Left(threading.local):
    """The name scope that is open in each graph that this thread has left for another."""

    name_scopes: dict[int, str] = {}


_LEFT = _Left()


class Graph:
    """Named ops and their edges, for a `Session` to run. It may grow between runs."""

    def __init__(self) -> None:
        self._setup(_core.Graph())

    def _setup(self, native: _core.Graph) -> None:
        self._native = native
        self._collections: dict[Any, list[Any]] = {}
        # Each variable that Python has seen, with the collections that it asked for.
        self._variables: dict[int, tuple[Variable, Sequence[Any] | None]] = {}
        self._filed_variables = self._filed_losses = 0
        self._reads: dict[str, Tensor] = {}
        self._lock = threading.RLock()
        GRAPHS[native.id] = self

    @staticmethod
    def _of(native: _core.Graph) -> Graph:
        """The one Python object for some nodes."""
        graph: Graph | None = GRAPHS.get(native.id)
        if graph is None:
            graph = object.__new__(Graph)
            graph._setup(native)
        return graph

    @contextlib.contextmanager
    def as_default(self) -> Iterator[Graph]:
        """Has this thread's ops add to the graph."""
        outer, left = _core.current_graph_id(), _LEFT.name_scopes
        if outer == self._native.id:
            yield self
            return
        _LEFT.name_scopes = left | {outer: _core.current_name_scope()}
        try:
            with self._native.enter(), _core.name_scope(left.get(self._native.id, "")):
                yield self
        finally:
            _LEFT.name_scopes = left

    @contextlib.contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """As `tf.name_scope`, in this graph. None and "" return to the root."""
        with self.as_default(), _scopes.name_scope(name or "") as prefix:
            yield prefix

    @contextlib.contextmanager
    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> Iterator[None]:
        """As `tf.control_dependencies`, in this graph."""
        with self.as_default(), _scopes.control_dependencies(control_inputs):
            yield

    device = staticmethod(_scopes.device)

    def get_name_scope(self) -> str:
        """The prefix of names, without its last "/"."""
        with self.as_default():
            return _scopes.get_current_name_scope()

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """The name that an op called `name` would get in the current scope."""
        with self.as_default():
            return _core.unique_name(name, mark_as_used)

    def get_operations(self) -> list[Operation]:
        """In the order in which they were added."""
        return [Operation(node) for node in self._native.nodes()]

    def get_operation_by_name(self, name: str) -> Operation:
        """Raises KeyError if there is none."""
        if ":" in name:
            raise ValueError(f"'{name}' is the name of a tensor, not of an operation")
        node = self._native.find(name)
        if node is None:
            raise KeyError(f"The name '{name}' refers to an Operation not in the graph")
        return Operation(node)

    def get_tensor_by_name(self, name: str) -> Tensor:
        """`name` is "op:index". Raises KeyError if there is none."""
        op_name, _, index = name.partition(":")
        if not index.isdigit():
            raise ValueError(f"'{name}' is not the name of a tensor, which is '<op>:<index>'")
        node = self._native.find(op_name)
        outputs = [] if node is None else Operation(node).outputs
        if int(index) >= len(outputs):
            raise KeyError(f"The name '{name}' refers to a Tensor which does not exist")
        return outputs[int(index)]

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Any:
        """The tensor or operation of this graph that a name, a variable or the like stands for."""
        if isinstance(obj, (str, bytes)):
            name = obj.decode() if isinstance(obj, bytes) else obj
            obj = self.get_tensor_by_name(name) if ":" in name else self.get_operation_by_name(name)
        elif hasattr(obj, "__tf_tensor__") and hasattr(obj, "graph"):
            obj = self._read(obj) if obj.graph is self else obj.op
        if not isinstance(obj, (SymbolicTensor, Operation)):
            raise TypeError(f"Cannot convert {obj!r} into a Tensor or Operation of a graph")
        if _node_of(obj).graph_id != self._native.id:
            raise ValueError(f"{obj!r} is not an element of this graph")
        if not (allow_operation if isinstance(obj, Operation) else allow_tensor):
            raise ValueError(f"{obj!r} is of a kind that is not allowed here")
        return obj

    def _read(self, variable: Any) -> Tensor:
        """One tensor for all the runs that fetch `variable`, so that they share one program."""
        with self._lock:
            if variable.name not in self._reads:
                scope = variable.name.removesuffix(":0") + "/Read/"
                with self.name_scope(scope), _scopes.control_dependencies(None):
                    self._reads[variable.name] = convert_to_tensor(variable)
            return self._reads[variable.name]

    def as_graph_def(
        self,
        from_version: None = None,
        add_shapes: bool = False,
    ) -> tf._graph_def.GraphDef:
        """The graph in the form that TensorFlow imports."""
        return tf._graph_def.GraphDef.FromString(self._native.export(False))

    def _hold(self, variable: Variable, collections: Sequence[Any] | None = None) -> None:
        variable.__dict__["_graph"] = self
        known = self._variables.get(variable._native.key)
        if known is None or known[1] is None:
            self._variables[variable._native.key] = variable, collections

    def _file_news(self) -> None:
        """Puts what the engine has made meanwhile into its collections."""
        for native in self._native.variables()[self._filed_variables :]:
            self._hold(Variable._of(native))
            variable, asked = self._variables[native.key]
            keys = [GraphKeys.GLOBAL_VARIABLES] if asked is None else list(asked)
            if variable.trainable:
                keys.append(GraphKeys.TRAINABLE_VARIABLES)
            for key in dict.fromkeys(keys):
                self._collections.setdefault(key, []).append(variable)
            self._filed_variables += 1
        for loss in self._native.regularization_losses()[self._filed_losses :]:
            self._collections.setdefault(GraphKeys.REGULARIZATION_LOSSES, []).append(loss)
            self._filed_losses += 1

    def get_collection_ref(self, name: Any) -> list[Any]:
        """The collection itself, to change."""
        with self._lock:
            self._file_news()
            return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy; with a `scope`, of the items whose names start with that regular expression."""
        items = self.get_collection_ref(name)
        if scope is None:
            return list(items)
        return [x for x in items if hasattr(x, "name") and re.match(scope, x.name)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: Any) -> None:
        self.get_collection_ref(name).clear()

    def get_all_collection_keys(self) -> list[str]:
        self.get_collection_ref(GraphKeys.GLOBAL_VARIABLES)
        return [key for key, items in self._collections.items() if items and isinstance(key, str)]


def _node_of(element: Any) -> _core.Node:
    node: _core.Node = (element if isinstance(element, Operation) else element.op)._node
    return node


def graph_of(values: Any) -> Graph | None:
    """The graph to work in for `values`. None for eager ones, and inside a function."""
    nodes = [
        _node_of(x)
        for x in nest.flatten(values, expand_composites=True)
        if isinstance(x, (SymbolicTensor, Operation)) or getattr(x, "_is_in_graph", False)
    ]
    if not nodes or _core.is_tracing_function():
        return None
    for node in nodes:
        if node.graph_id != nodes[0].graph_id:
            raise ValueError(f"'{node.name}' must be from the same graph as '{nodes[0].name}'")
    return Graph._of(_core.graph_around(nodes[0]))


def in_graph_of(values: Any) -> contextlib.AbstractContextManager[Any]:
    graph = graph_of(values)
    return contextlib.nullcontext() if graph is None else graph.as_default()


class _Global:
    """The graph outside all others, and the scope that keeps it open without eager execution."""

    graph: Graph | None = None
    scope: _core.Scope | None = None


def get_default_graph() -> Graph:
    """The graph that ops go to, or would if they did not run eagerly."""
    return _current_graph(outside_functions=False)


def home_graph() -> Graph:
    """The same, but never that of a function: the one with the variables and collections."""
    return _current_graph(outside_functions=True)


def _current_graph(outside_functions: bool) -> Graph:
    if (native := _core.current_graph(outside_functions)) is not None:
        return Graph._of(native)
    _Global.graph = _Global.graph or Graph()
    return _Global.graph


def _set_global(graph: Graph | None, is_open: bool) -> None:
    own = 0 if _Global.scope is None or _Global.graph is None else _Global.graph._native.id
    if _core.current_graph_id() != own:
        raise AssertionError(
            "the global default graph cannot change inside another graph or a function, nor from "
            "another thread than the one that disabled eager execution"
        )
    if _Global.scope is not None:
        _Global.scope.__exit__()
    _Global.graph = graph or Graph()
    _Global.scope = _Global.graph._native.enter() if is_open else None


def reset_default_graph() -> None:
    """Replaces the global default graph with an empty one."""
    _set_global(None, _Global.scope is not None)


def disable_eager_execution() -> None:
    """Has the ops of this thread add to the global default graph from now on."""
    if _Global.scope is None:
        _set_global(_Global.graph, True)


def enable_eager_execution() -> None:
    """Undoes `disable_eager_execution`."""
    if _Global.scope is not None:
        _set_global(_Global.graph, False)


def hold(variable: Variable, collections: Sequence[Any] | None = None) -> None:
    """Ties a variable and its graph, if it has one, together."""
    if variable._is_in_graph:
        home_graph()._hold(variable, collections)


CREATION_LISTENERS.append(hold)
