"""Activations, losses, convolution, pooling and normalization."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._convert import matching
from tensorbrook._elementwise import compound, described, op, unary
from tensorbrook._losses import reduce_losses
from tensorbrook._missing import explain_missing_names
from tensorbrook._tensor import Tensor
from tensorbrook.math import in_top_k as in_top_k
from tensorbrook.math import l2_normalize as l2_normalize
from tensorbrook.math import log_softmax as log_softmax
from tensorbrook.math import sigmoid as sigmoid
from tensorbrook.math import softmax as softmax
from tensorbrook.math import softplus as softplus
from tensorbrook.math import softsign as softsign
from tensorbrook.math import tanh as tanh
from tensorbrook.math import top_k as top_k

relu = unary("Relu", "`max(x, 0)`.", "features")
relu6 = unary("Relu6", "`x` limited to [0, 6].", "features")
elu = unary("Elu", "`exp(x) - 1` where `x` is negative.", "features")
selu = unary("Selu", "The scaled `elu` of self-normalizing networks.", "features")
l2_loss = unary("L2Loss", "`sum(t * t) / 2`.", "t", elementwise=False)


@api("LeakyRelu", 1)
def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """`alpha * x` where `x` is negative."""
    x = _core.convert(features)
    return op("LeakyRelu", tf.cast(x, tf.float32) if x.dtype.is_integer else x, alpha=alpha)


@api("Gelu", 1)
def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """`x` times the standard normal distribution function of `x`, or its form with `tanh`."""
    return compound("gelu", _core.convert(features), bool(approximate))


@api("silu", 1)
def silu(features: Any, beta: Any = 1.0) -> Tensor:
    """`x * sigmoid(beta * x)`."""
    x = _core.convert(features)
    return compound("silu", x) if isinstance(beta, float) and beta == 1 else x * sigmoid(x * beta)


swish = silu


def _channels_first(data_format: str | None) -> bool:
    return data_format is not None and data_format.startswith("NC")


@api("BiasAdd")
def bias_add(
    value: Any, bias: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Adds a vector with an entry for each channel."""
    return op("BiasAdd", value, bias, data_format="NCHW" if _channels_first(data_format) else None)


@api("softmax_cross_entropy_with_logits")
def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: int = -1, name: str | None = None
) -> Tensor:
    """The loss for each distribution `labels` over `axis`."""
    logits = _core.convert(logits)
    both = [tf.cast(labels, logits.dtype), logits]
    both = both if axis == -1 else [tf._array.move_axis(x, axis, -1) for x in both]
    return compound("softmax_cross_entropy_with_logits", *both)


@api("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """The loss for each of `labels`, the index of a class in the last axis of `logits`."""
    return compound("sparse_softmax_cross_entropy_with_logits", labels, logits)


@api("logistic_loss", 2)
def sigmoid_cross_entropy_with_logits(labels: Any, logits: Any, name: str | None = None) -> Tensor:
    """The loss for each element as a yes-or-no question of its own."""
    logits, labels = matching(logits, labels)
    return compound("sigmoid_cross_entropy_with_logits", labels, logits)


def _spatial(value: Any, count: int, data_format: str | None, what: str) -> list[int]:
    """One number for each spatial axis, from one, `count` or `count + 2` of them."""
    items = [1] if value is None else [value] if isinstance(value, int) else list(value)
    if len(items) == count + 2:
        first = 2 if _channels_first(data_format) else 1
        inner = items[first : first + count]
        if any(x != 1 for x in items[:first] + items[first + count :]):
            raise ValueError(f"{what} must be 1 for the batch and the channels, but is {value}")
        return inner
    if len(items) not in (1, count):
        raise ValueError(f"{what} must have 1, {count} or {count + 2} items, but is {value}")
    return items * (count // len(items))


def _is_same(padding: Any) -> bool:
    if not isinstance(padding, str) or padding.upper() not in ("SAME", "VALID"):
        raise ValueError(f"padding must be 'SAME' or 'VALID', but is {padding!r}")
    return padding.upper() == "SAME"


def _convolve(
    function: str,
    count: int,
    operands: list[Any],
    strides: Any,
    padding: Any,
    data_format: str | None,
    dilations: Any,
) -> Tensor:
    x, filters = matching(*operands[:2])
    if isinstance(padding, (list, tuple)) and len(operands) == 2:
        x, padding = tf.pad(x, padding), "VALID"
    return compound(
        function,
        x,
        filters,
        *operands[2:],
        _spatial(strides, count, data_format, "strides"),
        _is_same(padding),
        _spatial(dilations, count, data_format, "dilations"),
        _channels_first(data_format),
    )


def _convolution(function: str, count: int, doc: str, *parameters: str) -> Callable[..., Tensor]:
    def convolve(
        input: Any,
        filters: Any,
        strides: Any,
        padding: Any,
        data_format: str | None = None,
        dilations: Any = None,
        name: str | None = None,
    ) -> Tensor:
        return _convolve(
            function, count, [input, filters], strides, padding, data_format, dilations
        )

    return api(function)(described(convolve, function, doc, parameters))


def _transposed(count: int) -> Callable[..., Tensor]:
    function = f"conv{count}d_transpose"

    def convolve(
        input: Any,
        filters: Any,
        output_shape: Any,
        strides: Any,
        padding: str = "SAME",
        data_format: str | None = None,
        dilations: Any = None,
        name: str | None = None,
    ) -> Tensor:
        return _convolve(
            function,
            count,
            [input, filters, output_shape],
            strides,
            padding,
            data_format,
            dilations,
        )

    doc = "The transpose of a convolution of an input of `output_shape`."
    return api(function)(described(convolve, function, doc))


_CONVOLVES = (
    "Correlates `input` with `filters`, of the shape [window..., in channels, out channels]."
)
conv1d = _convolution("conv1d", 1, _CONVOLVES, "input", "filters", "stride")
conv2d = _convolution("conv2d", 2, _CONVOLVES)
conv3d = _convolution("conv3d", 3, _CONVOLVES)
depthwise_conv2d = _convolution(
    "depthwise_conv2d", 2, "Filters each channel on its own.", "input", "filter"
)
conv1d_transpose = _transposed(1)
conv2d_transpose = _transposed(2)
conv3d_transpose = _transposed(3)


@api("convolution")
def convolution(
    input: Any,
    filters: Any,
    strides: Any = None,
    padding: str = "VALID",
    data_format: str | None = None,
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """`conv1d`, `conv2d` or `conv3d`, by the rank of `filters`."""
    count = len(_core.convert(filters).shape) - 2
    if count not in (1, 2, 3):
        raise ValueError(f"filters must have rank 3, 4 or 5, but have rank {count + 2}")
    return _convolve(
        f"conv{count}d", count, [input, filters], strides, padding, data_format, dilations
    )


def _pooling(function: str, what: str) -> Callable[..., Tensor]:
    def pool(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str | None = None,
        name: str | None = None,
    ) -> Tensor:
        x = _core.convert(input)
        window = _spatial(ksize, len(x.shape) - 2, data_format, "ksize")
        steps = _spatial(strides, len(window), data_format, "strides")
        return compound(function, x, window, steps, _is_same(padding), _channels_first(data_format))

    return api(function)(described(pool, function, f"The {what} of each window."))


max_pool = max_pool1d = max_pool2d = max_pool3d = _pooling("max_pool", "maximum")
avg_pool = avg_pool1d = avg_pool2d = avg_pool3d = _pooling("avg_pool", "mean")


@api("moments")
def moments(
    x: Any, axes: Any, shift: None = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`."""
    return tf.reduce_mean(x, axes, keepdims), tf.math.reduce_variance(x, axes, keepdims)


@api("batchnorm")
def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: float,
    name: str | None = None,
) -> Tensor:
    """`(x - mean) / sqrt(variance + variance_epsilon) * scale + offset`."""
    operands = matching(
        x, mean, variance, 0 if offset is None else offset, 1 if scale is None else scale
    )
    return compound("batch_normalization", *operands, float(variance_epsilon))


@api("LRN")
def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divides by `(bias + alpha * sum) ** beta`, with the sum of the nearby channels' squares."""
    return op("LRN", input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta)


@api("dropout", 1)
def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Sets a random share `rate` of the elements to zero, and scales the others up to match."""
    if not tf.is_tensor(rate) and not 0 <= rate < 1:
        raise ValueError(f"`rate` must be in [0, 1), but is {rate}")
    x = _core.convert(x)
    sizes: Any = tf.shape(x)
    if noise_shape is not None:
        sizes = [sizes[i] if size is None else size for i, size in enumerate(noise_shape)]
    return tf.where(tf.random.uniform(sizes, dtype=x.dtype, seed=seed) >= rate, x / (1 - rate), 0)


@api("embedding_lookup")
def embedding_lookup(
    params: Any, ids: Any, max_norm: Any = None, name: str | None = None
) -> Tensor:
    """The rows of `params` at `ids`, clipped to `max_norm` if that is given."""
    rows = tf.gather(tf.concat(params, 0) if isinstance(params, (list, tuple)) else params, ids)
    return rows if max_norm is None else tf.clip_by_norm(rows, max_norm, [-1])


def compute_average_loss(
    per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None
) -> Tensor:
    """The sum, over `global_batch_size`: by default the rows that all replicas have together."""
    losses = reduce_losses(per_example_loss, sample_weight, "none")
    if global_batch_size is None:
        global_batch_size = _core.distribute.all_reduce(False, tf.shape(losses)[0])
    return tf.math.divide_no_nan(tf.reduce_sum(losses), tf.cast(global_batch_size, losses.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """One replica's share of a loss that all of them compute."""
    share: Tensor = (
        tf.reduce_sum(regularization_loss) / tf.distribute.get_strategy().num_replicas_in_sync
    )
    return share


def _block_op(op_name: str, doc: str) -> Callable[..., Tensor]:
    def move(
        input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
    ) -> Tensor:
        return op(op_name, input, block_size=block_size, data_format=data_format)

    return api(op_name)(described(move, op_name, doc))


depth_to_space = _block_op("DepthToSpace", "Spreads channels over blocks of pixels.")
space_to_depth = _block_op("SpaceToDepth", "Gathers blocks of pixels into channels.")

explain_missing_names(__name__)
