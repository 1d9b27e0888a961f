"""A compact Keras 2: layers, models, and their training. docs/keras.md is a guide."""

from __future__ import annotations

import sys

from tensorbrook import initializers
from tensorbrook._missing import explain_missing_names
from tensorbrook.keras import (
    activations,
    backend,
    callbacks,
    constraints,
    layers,
    losses,
    metrics,
    models,
    optimizers,
    regularizers,
    utils,
)
from tensorbrook.keras.layers import Input
from tensorbrook.keras.models import Model, Sequential

__all__ = [
    "Input",
    "Model",
    "Sequential",
    "activations",
    "backend",
    "callbacks",
    "constraints",
    "initializers",
    "layers",
    "losses",
    "metrics",
    "models",
    "optimizers",
    "regularizers",
    "utils",
]

sys.modules[__name__ + ".initializers"] = initializers

explain_missing_names(__name__)
