"""`x[...]`."""

from __future__ import annotations

from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._tensor import Tensor

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _index(value: Any) -> Any:
    if isinstance(value, (int, np.integer)) and not isinstance(value, bool):
        return int(value)
    if tf.is_tensor(value) or isinstance(value, np.ndarray):
        index = _core.convert(value)
        if index.dtype in (dtypes.int32, dtypes.int64) and not index.ndim:
            return index
    raise TypeError(
        "Only integers, slices (`:`), ellipsis (`...`), tf.newaxis (`None`) and scalar "
        f"tf.int32/tf.int64 tensors are valid indices, got {value!r}; try tf.gather"
    )


def encode(key: Any) -> tuple[list[Tensor], dict[str, int]]:
    """The three inputs and the five attrs that stand for `key` in a StridedSlice op."""
    masks = dict.fromkeys(MASKS, 0)
    rows: list[tuple[Any, Any, Any]] = []
    for i, entry in enumerate(key if isinstance(key, (tuple, list)) else (key,)):
        if isinstance(entry, slice):
            masks["begin_mask"] |= (entry.start is None) << i
            masks["end_mask"] |= (entry.stop is None) << i
            start, stop = (0 if x is None else _index(x) for x in (entry.start, entry.stop))
            rows.append((start, stop, 1 if entry.step is None else _index(entry.step)))
        elif entry is None or entry is Ellipsis:
            masks["new_axis_mask" if entry is None else "ellipsis_mask"] |= 1 << i
            rows.append((0, 0, 1))
        else:
            masks["shrink_axis_mask"] |= 1 << i
            index = _index(entry)
            rows.append((index, index + 1, 1))
    is_wide = any(
        abs(x) >= 2**31 if isinstance(x, int) else x.dtype is dtypes.int64
        for row in rows
        for x in row
    )
    dtype = dtypes.int64 if is_wide else dtypes.int32
    columns = [
        [row[k] if isinstance(row[k], int) else tf.cast(row[k], dtype) for row in rows]
        for k in range(3)
    ]
    return [_core.convert(column, dtype) for column in columns], masks


@api("strided_slice")
def getitem(tensor: Tensor, key: Any) -> Tensor:
    """NumPy's basic indexing, where scalar tensors count as integers; or a mask of bools."""
    dtype = getattr(key, "dtype", None)
    if isinstance(key, bool) or (dtype is not None and dtypes.as_dtype(dtype).is_bool):
        return tf.boolean_mask(tensor, key)
    bounds, masks = encode(key)
    result: Tensor = _core.op("StridedSlice", tensor, *bounds, **masks)
    return result
