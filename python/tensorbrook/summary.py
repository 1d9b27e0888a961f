"""Event files for TensorBoard."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._missing import explain_missing_names

__all__ = ["SummaryWriter", "create_file_writer", "graph", "scalar"]

_thread = threading.local()


class SummaryWriter:
    """A new event file in a folder. Each event is in the file when its call returns."""

    def __init__(self, logdir: str | os.PathLike[str]) -> None:
        self._native = _core.SummaryWriter(os.fspath(logdir))

    def set_as_default(self, step: Any = None) -> None:
        """Has this thread's summaries go here, at `step` unless they name one."""
        _thread.default = self._native, step

    @contextlib.contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        """The same for one block."""
        before = getattr(_thread, "default", None)
        self.set_as_default(step)
        try:
            yield self
        finally:
            _thread.default = before

    def flush(self) -> None:
        """Does nothing, since nothing is held back."""

    close = flush


def create_file_writer(logdir: str | os.PathLike[str]) -> SummaryWriter:
    """Starts a new event file in `logdir`."""
    return SummaryWriter(logdir)


def scalar(name: str, data: Any, step: Any = None) -> bool:
    """Adds a point to the curve `name`, also from a function. Returns whether there is a writer."""
    if (default := getattr(_thread, "default", None)) is None:
        return False
    writer, step = default[0], default[1] if step is None else step
    if step is None:
        raise ValueError("No step set; pass one, here or to `as_default`")
    tag = _core.current_name_scope() + name
    inputs = [_core.convert(data), _core.convert(step)]
    tf.py_function(lambda value, at: writer.scalar(tag, value, int(at)), inputs, [])
    return True


def graph(graph_data: Any) -> bool:
    """Sets the graph to show for the run. Returns whether there is a writer."""
    if (default := getattr(_thread, "default", None)) is not None:
        is_graph = isinstance(graph_data, tf.Graph)
        default[0].graph(graph_data._native if is_graph else graph_data._graph())
    return default is not None


explain_missing_names(__name__)
