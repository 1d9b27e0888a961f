"""The losses that the regularizers of `get_variable` give."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook._graph import GraphKeys, home_graph
from tensorbrook._missing import explain_missing_names


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    """One for each variable that has a regularizer."""
    return home_graph().get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Any:
    """Their sum."""
    losses = get_regularization_losses(scope)
    return tf.add_n(losses, name=name) if losses else tf.constant(0.0)


explain_missing_names(__name__)
