"""Datasets in a graph."""

from __future__ import annotations

from tensorbrook._missing import explain_missing_names
from tensorbrook.data import AUTOTUNE, Dataset, Iterator

__all__ = ["AUTOTUNE", "Dataset", "Iterator", "make_one_shot_iterator"]


def make_one_shot_iterator(dataset: Dataset) -> Iterator:
    """One pass over `dataset`. Each run that needs the result of its `get_next()` advances it."""
    return dataset._start_now()


explain_missing_names(__name__)
