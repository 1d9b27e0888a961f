"""Activation functions, which layers also take by name."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook._missing import explain_missing_names
from tensorbrook._named import find_named

selu, gelu, relu6, leaky_relu = tf.nn.selu, tf.nn.gelu, tf.nn.relu6, tf.nn.leaky_relu
softmax, log_softmax = tf.nn.softmax, tf.nn.log_softmax
softplus, softsign = tf.nn.softplus, tf.nn.softsign
sigmoid, tanh, exponential = tf.sigmoid, tf.tanh, tf.exp
swish = silu = tf.nn.silu


def linear(x: Any) -> Any:
    """`x`."""
    return x


def elu(x: Any, alpha: float = 1.0) -> Any:
    """`alpha * (exp(x) - 1)` where `x` is negative."""
    y = tf.nn.elu(x)
    return y if alpha == 1 else tf.where(y > 0, y, alpha * y)


def relu(x: Any, alpha: float = 0.0, max_value: float | None = None, threshold: float = 0.0) -> Any:
    """`x` above `threshold`, up to `max_value`; below, `alpha * (x - threshold)`."""
    y = tf.where(x > threshold, x, alpha * (x - threshold)) if alpha or threshold else tf.nn.relu(x)
    return y if max_value is None else tf.minimum(y, max_value)


def get(identifier: Any) -> Any:
    """The function that a name stands for; `linear` for None."""
    return linear if identifier is None else find_named(identifier, __name__)


explain_missing_names(__name__)
