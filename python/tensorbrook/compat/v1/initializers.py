"""`tf.initializers`, with TensorFlow 1's defaults."""

from __future__ import annotations

from typing import Any

from tensorbrook import initializers
from tensorbrook.compat.v1._arguments import inherit_names
from tensorbrook.compat.v1._graph_ops import (
    global_variables_initializer,
    local_variables_initializer,
    variables_initializer,
)

global_variables, local_variables = global_variables_initializer, local_variables_initializer
variables = variables_initializer


def random_normal(mean: float = 0.0, stddev: float = 1.0, seed: Any = None) -> Any:
    """Normal."""
    return initializers.RandomNormal(mean, stddev, seed)


def truncated_normal(mean: float = 0.0, stddev: float = 1.0, seed: Any = None) -> Any:
    """Normal, but within two standard deviations."""
    return initializers.TruncatedNormal(mean, stddev, seed)


def random_uniform(minval: float = 0.0, maxval: float = 1.0, seed: Any = None) -> Any:
    """Uniform from `minval` up to `maxval`."""
    return initializers.RandomUniform(minval, maxval, seed)


inherit_names(__name__, initializers)
