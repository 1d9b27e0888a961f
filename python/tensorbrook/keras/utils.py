"""Small helpers."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook._missing import explain_missing_names

__all__ = ["set_random_seed", "to_categorical"]


def set_random_seed(seed: int) -> None:
    """Seeds Python, NumPy and Tensorbrook."""
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)


def to_categorical(y: Any, num_classes: int | None = None, dtype: str = "float32") -> Any:
    """Class indices as one-hot NumPy rows. A last axis of size 1 is dropped first."""
    indices = np.asarray(y, np.int64)
    if indices.ndim > 1 and indices.shape[-1] == 1:
        indices = indices[..., 0]
    rows = np.zeros((*indices.shape, num_classes or indices.max() + 1), dtype)
    np.put_along_axis(rows, indices[..., None], 1, -1)
    return rows


explain_missing_names(__name__)
