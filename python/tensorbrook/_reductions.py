"""Sums, extremes and counts: over axes, along an axis, and by segment."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._elementwise import Binary, binary, compound, described, op
from tensorbrook._tensor import Tensor


class _Reduction(Protocol):
    def __call__(
        self, input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor: ...


def _axes(x: Tensor, axis: Any) -> Any:
    if axis is not None:
        return axis
    return op("Range", 0, op("Rank", x), 1) if x.ndim is None else list(range(x.ndim))


def _reduction(op_name: str, what: str) -> _Reduction:
    def reduce(
        input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
    ) -> Tensor:
        x = _core.convert(input_tensor)
        return op(op_name, x, _axes(x, axis), keep_dims=keepdims)

    doc = f"{what} over `axis`: one, a list, or None for all. `keepdims` leaves them with size 1."
    return api(op_name)(described(reduce, op_name, doc))


reduce_sum = _reduction("Sum", "The sum")
reduce_mean = _reduction("Mean", "The mean")
reduce_prod = _reduction("Prod", "The product")
reduce_max = _reduction("Max", "The maximum")
reduce_min = _reduction("Min", "The minimum")
reduce_all = _reduction("All", "Whether all hold")
reduce_any = _reduction("Any", "Whether any holds")
reduce_euclidean_norm = _reduction("EuclideanNorm", "The L2 norm")


@api("ReduceLogSumExp")
def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """`log(reduce_sum(exp(x)))`, without overflow."""
    axes = None if axis is None else tf.cast(axis, dtypes.int32)
    return compound("reduce_logsumexp", _core.convert(input_tensor), axes, bool(keepdims))


@api("reduce_variance")
def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The variance of the population."""
    x = _core.convert(input_tensor)
    if x.dtype.is_integer:
        raise TypeError("the input must be real or complex, but is an integer tensor")
    deviation = x - reduce_mean(x, axis, True)
    return reduce_mean(tf.math.real(deviation * tf.math.conj(deviation)), axis, keepdims)


@api("reduce_std")
def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The standard deviation of the population."""
    return tf.sqrt(reduce_variance(input_tensor, axis, keepdims))


@api("count_nonzero")
def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool = False,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not zero."""
    return reduce_sum(tf.cast(tf.not_equal(input, tf.zeros_like(input)), dtype), axis, keepdims)


@api("ArgMax")
def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first index of the largest element along `axis`, by default 0."""
    return op("ArgMax", input, 0 if axis is None else axis, output_type=output_type)


@api("ArgMin")
def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The first index of the smallest element along `axis`, by default 0."""
    return op("ArgMin", input, 0 if axis is None else axis, output_type=output_type)


def _running(op_name: str, what: str) -> Callable[..., Tensor]:
    def run(
        x: Any,
        axis: Any = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return op(op_name, x, axis, exclusive=exclusive, reverse=reverse)

    doc = f"The running {what} along `axis`. `exclusive` leaves each element out of its own."
    return api(op_name)(described(run, op_name, doc))


cumsum = _running("Cumsum", "sums")
cumprod = _running("Cumprod", "products")
cumulative_logsumexp = _running("CumulativeLogsumexp", "`reduce_logsumexp`")


def _sorted(op_name: str, what: str) -> Binary:
    doc = f"The {what} of the rows with each id; the ids are sorted."
    return binary(op_name, doc, ("data", "segment_ids"), elementwise=False)


segment_sum = _sorted("SegmentSum", "sum")
segment_mean = _sorted("SegmentMean", "mean")
segment_prod = _sorted("SegmentProd", "product")
segment_max = _sorted("SegmentMax", "maximum")
segment_min = _sorted("SegmentMin", "minimum")


def _unsorted(op_name: str, what: str) -> Callable[..., Tensor]:
    def reduce(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
        return op(op_name, data, segment_ids, num_segments)

    return api(op_name)(described(reduce, op_name, f"The {what} of the rows with each id."))


unsorted_segment_sum = _unsorted("UnsortedSegmentSum", "sum")
unsorted_segment_prod = _unsorted("UnsortedSegmentProd", "product")
unsorted_segment_max = _unsorted("UnsortedSegmentMax", "maximum")
unsorted_segment_min = _unsorted("UnsortedSegmentMin", "minimum")


@api("UnsortedSegmentMean")
def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The mean of the rows with each id, and 0 if there are none."""
    counts = unsorted_segment_sum(tf.ones_like(data), segment_ids, num_segments)
    return unsorted_segment_sum(data, segment_ids, num_segments) / tf.maximum(counts, 1)


@api("bincount")
def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    arr = tf.cast(arr, dtypes.int32)
    size = tf.maximum(reduce_max(arr) + 1, 0 if minlength is None else minlength)
    size = size if maxlength is None else tf.minimum(size, maxlength)
    return op("Bincount", arr, size, _core.convert([], dtype) if weights is None else weights)


@api("confusion_matrix")
def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """How often each label, a row, met each prediction, a column."""
    pairs = tf.stack([tf.cast(labels, dtypes.int64), tf.cast(predictions, dtypes.int64)], 1)
    count = reduce_max(pairs) + 1 if num_classes is None else tf.cast(num_classes, dtypes.int64)
    amounts = tf.ones_like(pairs[:, 0], dtype) if weights is None else tf.cast(weights, dtype)
    return tf.scatter_nd(pairs, amounts, [count, count])
