"""`tf.nn`, with TensorFlow 1's arguments."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import nn
from tensorbrook._tensor import Tensor
from tensorbrook._weight import PartitionedVariable
from tensorbrook.compat.v1._arguments import inherit_names, older
from tensorbrook.compat.v1.math import in_top_k as in_top_k
from tensorbrook.compat.v1.math import l2_normalize as l2_normalize
from tensorbrook.compat.v1.math import log_softmax as log_softmax
from tensorbrook.compat.v1.math import softmax as softmax

_POOL = "value>input ksize strides padding data_format name input"

avg_pool = older(nn, "avg_pool", _POOL)
max_pool = older(nn, "max_pool", _POOL)
conv1d = older(
    nn,
    "conv1d",
    "value>input filters stride padding use_cudnn_on_gpu data_format name input dilations",
)
conv2d = older(
    nn,
    "conv2d",
    "input filter>filters strides padding use_cudnn_on_gpu data_format dilations name filters",
)
conv2d_transpose = older(
    nn,
    "conv2d_transpose",
    "value>input filter>filters output_shape strides padding data_format name input filters "
    "dilations",
)
convolution = older(
    nn,
    "convolution",
    "input filter>filters padding strides dilation_rate>dilations name data_format filters "
    "dilations",
)
depthwise_conv2d = older(
    nn, "depthwise_conv2d", "input filter strides padding rate>dilations name data_format dilations"
)
moments = older(nn, "moments", "x axes shift name keep_dims>keepdims keepdims")
softmax_cross_entropy_with_logits_v2 = older(
    nn, "softmax_cross_entropy_with_logits", "labels logits axis name dim>axis"
)


def softmax_cross_entropy_with_logits(labels: Any, logits: Any, *args: Any, **kwargs: Any) -> Any:
    """As `softmax_cross_entropy_with_logits_v2`, but no gradient reaches the labels."""
    return softmax_cross_entropy_with_logits_v2(tf.stop_gradient(labels), logits, *args, **kwargs)


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Keeps the share `keep_prob` of the elements, or drops the share `rate`."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout needs either `keep_prob` or `rate`")
    return nn.dropout(x, 1 - keep_prob if rate is None else rate, noise_shape, seed, name)


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """With "mod", the `n` parts of `params` hold every `n`th row; with "div", a stretch each."""
    if partition_strategy not in ("mod", "div"):
        raise ValueError(f"partition_strategy must be 'mod' or 'div', not {partition_strategy!r}")
    is_split = isinstance(params, (list, tuple, PartitionedVariable))
    if is_split and partition_strategy == "mod":
        ids = tf.convert_to_tensor(ids)
        starts = tf.cumsum([tf.shape(part, ids.dtype)[0] for part in params], exclusive=True)
        ids = tf.gather(starts, ids % len(params)) + ids // len(params)
    return nn.embedding_lookup(params, ids, max_norm, name)


inherit_names(__name__, nn)
