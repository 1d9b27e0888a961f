"""Limiting values and norms."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._convert import matching
from tensorbrook._elementwise import compound
from tensorbrook._tensor import Tensor


@api("clip_by_value", 1)
def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    """`t` limited to a range."""
    return compound("clip_by_value", *matching(t, clip_value_min, clip_value_max))


@api("clip_by_norm")
def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """`t` scaled down, if needed, so that its L2 norm over `axes` is at most `clip_norm`."""
    t, limit = matching(t, clip_norm)
    return tf.multiply(
        t * limit,
        tf.math.rsqrt(tf.maximum(tf.reduce_sum(tf.square(t), axes, True), tf.square(limit))),
    )


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The L2 norm of all the tensors together. None counts as nothing."""
    return tf.sqrt(tf.add_n([tf.reduce_sum(tf.square(t)) for t in t_list if t is not None]))


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """The tensors scaled to a `global_norm` of at most `clip_norm`, and the norm before."""
    norm = global_norm(t_list) if use_norm is None else _core.convert(use_norm)
    scale = tf.divide(clip_norm, tf.maximum(norm, clip_norm))
    return [None if t is None else tf.scalar_mul(scale, t) for t in t_list], norm
