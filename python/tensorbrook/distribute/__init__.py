"""One program on several replicas, in one process or under MPI. docs/distributed.md is a guide."""

# ruff: noqa: F401
# mypy: implicit-reexport
from tensorbrook._missing import explain_missing_names
from tensorbrook.distribute import experimental
from tensorbrook.distribute._context import (
    InputContext,
    ReduceOp,
    ReplicaContext,
    get_replica_context,
    has_strategy,
    in_cross_replica_context,
)
from tensorbrook.distribute._strategy import (
    MirroredStrategy,
    MultiWorkerMirroredStrategy,
    Strategy,
    get_strategy,
)
from tensorbrook.distribute._values import PerReplica as DistributedValues

explain_missing_names(__name__)
