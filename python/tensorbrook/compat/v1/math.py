"""`tf.math`, with TensorFlow 1's arguments."""

from tensorbrook import math
from tensorbrook.compat.v1._arguments import inherit_names, older

_REDUCTION = "input_tensor axis keepdims name reduction_indices>axis keep_dims>keepdims"

argmax = older(math, "argmax", "input axis name dimension>axis output_type")
argmin = older(math, "argmin", "input axis name dimension>axis output_type")
confusion_matrix = older(
    math, "confusion_matrix", "labels predictions num_classes dtype name weights"
)
in_top_k = older(math, "in_top_k", "predictions targets k name")
l2_normalize = older(math, "l2_normalize", "x axis epsilon name dim>axis")
log_softmax = older(math, "log_softmax", "logits axis name dim>axis")
softmax = older(math, "softmax", "logits axis name dim>axis")
reduce_all = older(math, "reduce_all", _REDUCTION)
reduce_any = older(math, "reduce_any", _REDUCTION)
reduce_logsumexp = older(math, "reduce_logsumexp", _REDUCTION)
reduce_max = older(math, "reduce_max", _REDUCTION)
reduce_mean = older(math, "reduce_mean", _REDUCTION)
reduce_min = older(math, "reduce_min", _REDUCTION)
reduce_prod = older(math, "reduce_prod", _REDUCTION)
reduce_sum = older(math, "reduce_sum", _REDUCTION)

inherit_names(__name__, math)
