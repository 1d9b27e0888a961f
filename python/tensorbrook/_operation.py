"""The nodes of graphs."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

import tensorbrook as tf
from tensorbrook import _core

if TYPE_CHECKING:
    from tensorbrook._tensor import Tensor

# Each `tf.Graph`, under the `graph_id` of its nodes.
GRAPHS: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class Operation:
    """A node of a graph: an op with its inputs and attrs."""

    def __init__(self, node: _core.Node) -> None:
        self._node = node

    @property
    def name(self) -> str:
        return self._node.name

    @property
    def type(self) -> str:
        """The name of the op, such as "MatMul"."""
        return self._node.op

    @property
    def device(self) -> str:
        """Where an exported graph places it; usually empty. Here all ops run on the CPU."""
        return self._node.device

    @property
    def inputs(self) -> list[Tensor]:
        return self._node.describe()[0]

    @property
    def outputs(self) -> list[Tensor]:
        return self._node.describe()[1]

    @property
    def control_inputs(self) -> list[Operation]:
        return [Operation(node) for node in self._node.describe()[2]]

    @property
    def graph(self) -> Any:
        found = GRAPHS.get(self._node.graph_id)
        return found or tf.Graph._of(_core.graph_around(self._node))

    def get_attr(self, name: str) -> Any:
        """The value of an attr; bytes for a string. Raises ValueError if there is none."""
        attrs = self._node.describe()[3]
        if name not in attrs:
            raise ValueError(f"Operation '{self.name}' has no attr named '{name}'")
        return attrs[name]

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Runs it in `session` or the default one."""
        self._session(session).run(self, feed_dict)

    @staticmethod
    def _session(given: Any) -> Any:
        session = given or tf.compat.v1.get_default_session()
        if session is None:
            raise ValueError("there is no default session; pass one, or use `with session:`")
        return session

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operation) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[int, int]:
        return self._node.graph_id, self._node.id

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


class FunctionGraph:
    """The graph of a traced function, to look at."""

    building_function = True

    def __init__(self, nodes: list[_core.Node]) -> None:
        self._nodes = nodes

    def get_operations(self) -> list[Operation]:
        return [Operation(node) for node in self._nodes]
