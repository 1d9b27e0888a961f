"""Values of which each replica has its own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tensorbrook import nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._records import Record
from tensorbrook._type_spec import TypeSpec


class PerReplica(CompositeTensor):
    """A value for each replica of this process."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = tuple(values)

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self.values,)

    def __repr__(self) -> str:
        return f"PerReplica{self.values}"


class PerReplicaSpec(TypeSpec):
    """The type of a `PerReplica`."""

    value_type = PerReplica

    def __init__(self, *value_specs: Any) -> None:
        self._value_specs = value_specs

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self._value_specs,)

    def __repr__(self) -> str:
        return f"PerReplicaSpec{self._value_specs}"


_RECORD = Record(
    "tf.PerReplica",
    ("values",),
    lambda fields: PerReplica(fields["values"]),
    lambda fields: PerReplicaSpec(*fields["values"]),
    batchable=False,
)


def regroup(parts: Sequence[Any]) -> Any:
    """The structure that the replicas' `parts` share, with a `PerReplica` at each leaf."""
    if len(parts) == 1:
        return parts[0]

    def join(*leaves: Any) -> Any:
        return None if all(leaf is None for leaf in leaves) else PerReplica(leaves)

    return nest.map_structure(join, *parts)


def split(structure: Any, count: int) -> tuple[Any, ...]:
    """Undoes `regroup`. Each of the `count` replicas gets any other leaf as it is."""
    own = [leaf for leaf in nest.flatten(structure) if isinstance(leaf, PerReplica)]
    for leaf in own:
        if len(leaf.values) != count:
            raise ValueError(f"{leaf} does not have a part for each of {count} local replicas")
    if not own:
        return (structure,) * count

    def part(index: int) -> Any:
        return nest.map_structure(
            lambda leaf: leaf.values[index] if isinstance(leaf, PerReplica) else leaf, structure
        )

    return tuple(map(part, range(count)))
