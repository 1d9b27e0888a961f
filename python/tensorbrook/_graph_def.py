"""Serialized graphs, and adding their nodes to a graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tensorbrook import _core
from tensorbrook._convert import convert_to_tensor
from tensorbrook._graph import as_value_errors, get_default_graph
from tensorbrook._operation import Operation


class NodeDef(NamedTuple):
    """One node of a `GraphDef`."""

    name: str
    op: str
    input: list[str]


class GraphDef:
    """A serialized graph. It has the protocol buffer's methods to read and write it whole."""

    def __init__(self) -> None:
        self._bytes = b""

    @classmethod
    def FromString(cls, serialized: bytes) -> GraphDef:
        graph_def = cls()
        graph_def.ParseFromString(serialized)
        return graph_def

    def ParseFromString(self, serialized: bytes) -> int:
        """Takes the bytes of a `.pb` file. They are checked when they are used."""
        self._bytes = bytes(serialized)
        return len(self._bytes)

    def SerializeToString(self) -> bytes:
        return self._bytes

    def _graph(self) -> _core.Graph:
        graph = _core.Graph()
        with as_value_errors():
            graph.import_nodes(self._bytes, "", [])
        return graph

    @property
    def node(self) -> list[NodeDef]:
        """A copy of the nodes."""

        def inputs(op: Operation) -> list[str]:
            data = [x.name.removesuffix(":0") for x in op.inputs]
            return data + ["^" + x.name for x in op.control_inputs]

        ops = map(Operation, self._graph().nodes())
        return [NodeDef(op.name, op.type, inputs(op)) for op in ops]

    def __str__(self) -> str:
        return self._graph().export(True).decode()


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[str, Any] | None = None,
    return_elements: Sequence[str] | None = None,
    name: str | None = None,
) -> Any:
    """Adds the nodes of a GraphDef, ours or TensorFlow's, to the default graph.

    Their names start with `name`, by default "import". They read the tensors of `input_map` in
    place of those with its keys. Returns the tensors and ops that `return_elements` names.
    """
    if _core.is_tracing_function():
        raise NotImplementedError(
            "Tensorbrook imports only into a tf.Graph; to call a GraphDef from a function, open "
            "its file with tf.saved_model.load"
        )
    graph = get_default_graph()
    with graph.as_default():
        mapped = [(key, convert_to_tensor(x)) for key, x in (input_map or {}).items()]
        scope = graph.get_name_scope() + "/" if name == "" else name or "import"
        with graph.name_scope(scope.lstrip("/")) as prefix, as_value_errors():
            graph._native.import_nodes(graph_def.SerializeToString(), prefix[:-1], mapped)
    if return_elements is None:
        return None
    try:
        return [graph.as_graph_element(prefix + element) for element in return_elements]
    except KeyError as error:
        raise ValueError(error.args[0]) from None
