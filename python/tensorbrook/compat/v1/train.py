"""Optimizers, the global step, and checkpoints that match variables by name."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, _graph
from tensorbrook._graph import Graph, GraphKeys
from tensorbrook._missing import explain_missing_names
from tensorbrook.compat.v1._graph_ops import global_variables, parts_of
from tensorbrook.compat.v1._optimizers import (
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    Optimizer,
    RMSPropOptimizer,
)
from tensorbrook.compat.v1._session import Session
from tensorbrook.train import (
    Checkpoint,
    CheckpointManager,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)

__all__ = [
    "AdagradOptimizer",
    "AdamOptimizer",
    "Checkpoint",
    "CheckpointManager",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "NewCheckpointReader",
    "Optimizer",
    "RMSPropOptimizer",
    "Saver",
    "exponential_decay",
    "get_global_step",
    "get_or_create_global_step",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
    "write_graph",
]

NewCheckpointReader = load_checkpoint


class Saver:
    """Saves and restores variables by name, whatever their partitioning.

    `var_list` is a list, a dict from names in the file, or by default all global variables.
    """

    def __init__(self, var_list: Any = None, *, max_to_keep: int | None = 5) -> None:
        chosen = global_variables() if var_list is None else var_list
        if not chosen:
            raise ValueError("No variables to save")
        unnamed = [] if isinstance(chosen, Mapping) else parts_of(chosen)
        with _graph.as_value_errors():
            self._native = _core.Saver([v._native for v in unnamed], max_to_keep or 0)
            for name, entry in chosen.items() if isinstance(chosen, Mapping) else ():
                for part in parts_of(entry if isinstance(entry, list) else [entry]):
                    self._native.add(name, part._native)

    def save(
        self,
        sess: Session | None,
        save_path: str | os.PathLike[str],
        global_step: Any = None,
        *,
        write_meta_graph: bool = False,
    ) -> str:
        """Writes the values, and no graph. Returns the prefix, "save_path-step" with a step."""
        prefix = os.fspath(save_path)
        if sess is not None and tf.is_tensor(global_step):
            global_step = sess.run(global_step)
        if global_step is not None:
            prefix += f"-{int(global_step)}"
        with _core.eager_scope():
            self._native.save(prefix, None if sess is None else sess._native)
        return prefix

    def restore(self, sess: Session | None, save_path: str | os.PathLike[str] | None) -> None:
        """Assigns all the variables, or none. Raises NotFoundError for a name that is not saved."""
        path = os.fspath(save_path or "")
        if not os.path.exists(path + ".index") and not os.path.exists(path):
            raise ValueError(f"The passed save_path is not a valid checkpoint: {save_path}")
        with _core.eager_scope():
            self._native.restore(path, None if sess is None else sess._native)


def get_global_step(graph: Graph | None = None) -> Any:
    """The variable that counts the steps of training; None if there is none."""
    found = (graph or _graph.home_graph()).get_collection(GraphKeys.GLOBAL_STEP)
    return found[0] if found else None


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    """The same, after making it if need be."""
    if get_global_step(graph) is None:
        with tf.name_scope("") if graph is None else graph.name_scope(None):
            step = tf.Variable(0, trainable=False, name="global_step", dtype=tf.int64)
            _graph.home_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return get_global_step(graph)


def exponential_decay(
    learning_rate: float,
    global_step: Any,
    decay_steps: int,
    decay_rate: float,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """`learning_rate * decay_rate ** (global_step / decay_steps)`; eagerly, a callable for it."""
    schedules = tf.keras.optimizers.schedules
    schedule = schedules.ExponentialDecay(learning_rate, decay_steps, decay_rate, staircase)
    return schedule(global_step) if _core.is_tracing() else lambda: schedule(global_step)


def write_graph(graph_or_graph_def: Any, logdir: Any, name: str, as_text: bool = True) -> str:
    """Writes a GraphDef to the file `name` in `logdir`, and returns its path."""
    is_graph = isinstance(graph_or_graph_def, Graph)
    graph = graph_or_graph_def._native if is_graph else graph_or_graph_def._graph()
    os.makedirs(logdir, exist_ok=True)
    path: str = os.path.join(logdir, name)
    with open(path, "wb") as file:
        file.write(graph.export(as_text))
    return path


explain_missing_names(__name__)
