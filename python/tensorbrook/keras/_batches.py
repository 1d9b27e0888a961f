"""The batches that a model is fitted, evaluated or run on, from data in any form."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook.data import Dataset


def unpack(data: Any) -> tuple[Any, Any, Any]:
    """(x, y, sample_weight) from `x` or a tuple of up to three."""
    items = data if type(data) is tuple else (data,)
    if not 1 <= len(items) <= 3:
        raise ValueError(f"a batch must be x, (x, y) or (x, y, sample_weight), not {data!r}")
    x, y, sample_weight = (*items, None, None)[:3]
    return x, y, sample_weight


def as_tensors(data: Any) -> Any:
    """A list of arrays is a structure, and becomes a tuple; a list of numbers is a tensor."""
    if isinstance(data, Mapping):
        return {key: as_tensors(item) for key, item in data.items()}
    is_numbers = isinstance(data, list) and all(map(np.isscalar, nest.flatten(data[:1])))
    if isinstance(data, (list, tuple)) and not is_numbers:
        return tuple(map(as_tensors, data))
    if data is None or isinstance(data, CompositeTensor):
        return data
    is_double = isinstance(data, np.ndarray) and data.dtype == np.float64
    return _core.convert(data, tf.float32 if is_double else None)


def _is_stream(x: Any) -> bool:
    if isinstance(x, (Dataset, Iterator)):
        return True
    is_array = isinstance(x, (list, tuple, Mapping, CompositeTensor)) or hasattr(x, "__array__")
    return not is_array and isinstance(x, Iterable)


def _with_class_weights(data: Any, class_weight: Mapping[int, float]) -> Any:
    x, y, weights = unpack(data)
    if sorted(class_weight) != list(range(len(class_weight))):
        raise ValueError(f"class_weight needs the keys 0 to {len(class_weight) - 1}")
    is_one_hot = y.shape.rank == 2 and y.shape[1] != 1
    classes = tf.argmax(y, 1) if is_one_hot else tf.cast(tf.reshape(y, [-1]), tf.int64)
    factors = tf.gather([float(class_weight[i]) for i in range(len(class_weight))], classes)
    return x, y, factors if weights is None else factors * tf.cast(weights, tf.float32)


class Batches:
    """Passes over arrays, composite values, a dataset or an iterable of batches.

    With `steps`, a pass has that many batches, and the next goes on from there.
    """

    def __init__(
        self,
        data: tuple[Any, Any, Any],
        batch_size: int | None,
        steps: int | None,
        shuffle: bool = False,
        class_weight: Mapping[int, float] | None = None,
    ) -> None:
        x, y, weights = data
        self._class_weight = class_weight
        self._source: Any = x
        if not _is_stream(x):
            count = 1 if y is None and weights is None else 2 if weights is None else 3
            rows = Dataset.from_tensor_slices(tuple(map(as_tensors, data[:count])))
            rows = rows.shuffle(max(len(rows), 1)) if shuffle else rows
            self._source = rows.batch(batch_size or 32)
            self._source = self._source.repeat() if steps else self._source
        elif y is not None or weights is not None:
            raise ValueError("a dataset or a generator must hold the labels and weights itself")
        self.spec = None if class_weight else getattr(self._source, "element_spec", None)
        self._is_limited = steps is not None
        self._position: Iterator[Any] | None = None
        try:
            self.steps: int | None = len(self._source) if steps is None else steps
        except TypeError:
            self.steps = None
        if (
            steps is None
            and isinstance(x, Dataset)
            and x.cardinality() == tf.data.INFINITE_CARDINALITY
        ):
            raise ValueError("an infinite dataset needs the number of steps to run")

    def __iter__(self) -> Iterator[Any]:
        starts_over = not self._is_limited or self.steps == _length(self._source)
        if self._position is None or starts_over:
            self._position = iter(self._source)
        batches = (
            itertools.islice(self._position, self.steps) if self._is_limited else self._position
        )
        for batch in batches:
            batch = batch if hasattr(self._source, "element_spec") else as_tensors(batch)
            yield _with_class_weights(batch, self._class_weight) if self._class_weight else batch


def _length(source: Any) -> int | None:
    try:
        return len(source)
    except TypeError:
        return None


def split_off(data: tuple[Any, Any, Any], share: float) -> tuple[Any, Any]:
    """The first rows of arrays, and the last `share` of them."""
    if _is_stream(data[0]):
        raise ValueError("validation_split needs arrays or tensors; use validation_data")
    parts = as_tensors(data)
    count = len(Dataset.from_tensor_slices(parts[0]))
    cut = int(count * (1 - share))
    if not 0 < cut < count:
        raise ValueError(f"{count} examples are too few for a validation_split of {share}")

    def rows(start: int, stop: int) -> Any:
        def of(x: Any) -> Any:
            if not isinstance(x, CompositeTensor):
                return None if x is None else x[start:stop]
            return next(iter(Dataset.from_tensor_slices(x).skip(start).batch(stop - start)))

        return nest.map_structure(of, parts)

    return rows(0, cut), rows(cut, count)


def join(*batches: Any) -> Any:
    """One value with the rows of all: a NumPy array for tensors."""
    if not isinstance(batches[0], CompositeTensor):
        return np.concatenate([np.atleast_1d(batch) for batch in batches])
    if len(batches) == 1:
        return batches[0]
    rows = [row for batch in batches for row in Dataset.from_tensor_slices(batch)]
    spec = rows[0]._type_spec.most_specific_common_supertype([row._type_spec for row in rows])
    stacked = Dataset.from_generator(lambda: rows, output_signature=spec).batch(len(rows))
    return stacked.get_single_element()
