"""Arithmetic, comparisons, reductions and matrix products.

Binary functions broadcast as NumPy does. Their operands must have one dtype, which a Python number
takes from the other operand.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._convert import convert_to_tensor, matching
from tensorbrook._elementwise import binary, compound, described, op, unary
from tensorbrook._missing import explain_missing_names
from tensorbrook._tensor import Tensor
from tensorbrook.errors import EinsumError, InvalidArgumentError

negative = unary("Neg", "`-x`.")
sign = unary("Sign", "-1, 0 or 1.")
reciprocal = unary("Reciprocal", "`1 / x`.")
square = unary("Square", "`x * x`.")
sqrt = unary("Sqrt", "The square root.")
rsqrt = unary("Rsqrt", "`1 / sqrt(x)`.")
exp = unary("Exp", "e to the power `x`.")
expm1 = unary("Expm1", "`exp(x) - 1`, accurate near 0.")
log = unary("Log", "The natural logarithm.")
log1p = unary("Log1p", "`log(1 + x)`, accurate near 0.")
sin = unary("Sin", "The sine.")
cos = unary("Cos", "The cosine.")
tan = unary("Tan", "The tangent.")
asin = unary("Asin", "The inverse of `sin`.")
acos = unary("Acos", "The inverse of `cos`.")
atan = unary("Atan", "The inverse of `tan`.")
sinh = unary("Sinh", "The hyperbolic sine.")
cosh = unary("Cosh", "The hyperbolic cosine.")
tanh = unary("Tanh", "The hyperbolic tangent.")
asinh = unary("Asinh", "The inverse of `sinh`.")
acosh = unary("Acosh", "The inverse of `cosh`.")
atanh = unary("Atanh", "The inverse of `tanh`.")
sigmoid = unary("Sigmoid", "`1 / (1 + exp(-x))`.")
erf = unary("Erf", "The error function.")
erfc = unary("Erfc", "`1 - erf(x)`.")
erfinv = unary("Erfinv", "The inverse of `erf`.")
ndtri = unary("Ndtri", "The quantile of the standard normal distribution.")
lgamma = unary("Lgamma", "The logarithm of the gamma function's magnitude.")
digamma = unary("Digamma", "The derivative of `lgamma`.")
bessel_i0e = unary("BesselI0e", "The scaled modified Bessel function of order 0.")
bessel_i1e = unary("BesselI1e", "The scaled modified Bessel function of order 1.")
floor = unary("Floor", "Rounds down.")
ceil = unary("Ceil", "Rounds up.")
rint = unary("Rint", "Rounds to the nearest integer.")
is_nan = unary("IsNan", "Whether each element is NaN.")
is_inf = unary("IsInf", "Whether each element is infinite.")
is_finite = unary("IsFinite", "Whether each element is neither NaN nor infinite.")
logical_not = unary("LogicalNot", "`not x`.")
softplus = unary("Softplus", "`log(1 + exp(x))`.", "features")
softsign = unary("Softsign", "`x / (1 + abs(x))`.", "features")

subtract = binary("Sub", "`x - y`.")
multiply = binary("Mul", "`x * y`.")
realdiv = binary("RealDiv", "`x / y`, for floats.")
floordiv = binary("FloorDiv", "`x // y`.")
floormod = binary("FloorMod", "`x % y`, with the sign of `y`.")
truncatediv = binary("TruncateDiv", "The quotient, rounded towards 0.")
truncatemod = binary("TruncateMod", "The remainder of `truncatediv`.")
divide_no_nan = binary("DivNoNan", "`x / y`, but 0 where `y` is 0.")
multiply_no_nan = binary("MulNoNan", "`x * y`, but 0 where `y` is 0.")
pow = binary("Pow", "`x ** y`.")
maximum = binary("Maximum", "The larger of each pair.")
minimum = binary("Minimum", "The smaller of each pair.")
squared_difference = binary("SquaredDifference", "`(x - y) ** 2`.")
xlogy = binary("Xlogy", "`x * log(y)`, but 0 where `x` is 0.")
xlog1py = binary("Xlog1py", "`x * log1p(y)`, but 0 where `x` is 0.")
xdivy = binary("Xdivy", "`x / y`, but 0 where `x` is 0.")
equal = binary("Equal", "`x == y`.")
not_equal = binary("NotEqual", "`x != y`.")
less = binary("Less", "`x < y`.")
less_equal = binary("LessEqual", "`x <= y`.")
greater = binary("Greater", "`x > y`.")
greater_equal = binary("GreaterEqual", "`x >= y`.")
logical_and = binary("LogicalAnd", "`x and y`.")
logical_or = binary("LogicalOr", "`x or y`.")
logical_xor = binary("NotEqual", "Whether just one of `x` and `y` holds.")
atan2 = binary("Atan2", "The angle of the point (x, y).", ("y", "x"))
igamma = binary("Igamma", "The lower regularized incomplete gamma function.", ("a", "x"))
igammac = binary("Igammac", "`1 - igamma(a, x)`.", ("a", "x"))
polygamma = binary("Polygamma", "Derivative `a` of `digamma`.", ("a", "x"))
zeta = binary("Zeta", "The Hurwitz zeta function.", ("x", "q"))
nextafter = binary("NextAfter", "The next number after `x1` towards `x2`.", ("x1", "x2"))
mod = floormod

segment_sum = binary(
    "SegmentSum",
    "The sum of the rows with each id; the ids are sorted.",
    ("data", "segment_ids"),
    False,
)
segment_mean = binary(
    "SegmentMean",
    "The mean of the rows with each id; the ids are sorted.",
    ("data", "segment_ids"),
    False,
)
segment_prod = binary(
    "SegmentProd",
    "The prod of the rows with each id; the ids are sorted.",
    ("data", "segment_ids"),
    False,
)
segment_max = binary(
    "SegmentMax",
    "The max of the rows with each id; the ids are sorted.",
    ("data", "segment_ids"),
    False,
)
segment_min = binary(
    "SegmentMin",
    "The min of the rows with each id; the ids are sorted.",
    ("data", "segment_ids"),
    False,
)


@api("Add", 2)
def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x + y`. Strings are joined."""
    own = x if isinstance(x, Tensor) else y
    if isinstance(own, Tensor) and own.dtype is not dtypes.string:
        return op("AddV2", x, y)
    x, y = matching(x, y)
    return op("Add" if x.dtype is dtypes.string else "AddV2", x, y)


@api("truediv", 2)
def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x / y`. Integers give floats, as in Python."""
    x, y = matching(x, y)
    if x.dtype is not y.dtype:
        raise TypeError(f"`x` and `y` must have the same dtype, got {x.dtype!r} != {y.dtype!r}")
    return compound("divide", x, y)


truediv = divide


@api("Cast", 1)
def cast(x: Any, dtype: Any, name: str | None = None) -> Tensor:
    """`x` in another dtype. Floats become integers by dropping their fraction."""
    x, dtype = convert_to_tensor(x), dtypes.as_dtype(dtype)
    return x if x.dtype is dtype else compound("cast", x, dtype.as_datatype_enum)


@api("saturate_cast", 1)
def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """As `cast`, after clipping to the range of `dtype`."""
    value, dtype = _core.convert(value), dtypes.as_dtype(dtype)
    number = float if value.dtype.is_floating else int
    low = number(max(float(value.dtype.min), float(dtype.min)))
    high = number(min(value.dtype.max, dtype.max, key=float))
    return cast(clip_by_value(value, low, high), dtype)


@api("Abs", 1)
def abs(x: Any, name: str | None = None) -> Tensor:
    """The magnitude, which is real also for a complex `x`."""
    return compound("abs", _core.convert(x))


@api("Round", 1)
def round(x: Any, name: str | None = None) -> Tensor:
    """Rounds to the nearest integer, and halves to the even one."""
    return compound("round", _core.convert(x))


@api("Conj", 1)
def conj(x: Any, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    return compound("conj", convert_to_tensor(x))


@api("Real", 1)
def real(input: Any, name: str | None = None) -> Tensor:
    """The real part."""
    return compound("real", convert_to_tensor(input))


@api("Imag", 1)
def imag(input: Any, name: str | None = None) -> Tensor:
    """The imaginary part."""
    return compound("imag", _core.convert(input))


@api("Angle", 1)
def angle(input: Any, name: str | None = None) -> Tensor:
    """The argument of a complex number."""
    return atan2(imag(input), real(input))


@api("Complex", 2)
def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    """Complex numbers from their parts."""
    return compound("make_complex", *matching(real, imag))


@api("LogSigmoid", 1)
def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, without overflow."""
    return -softplus(negative(x))


@api("reciprocal_no_nan", 1)
def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    """`1 / x`, but 0 where `x` is 0."""
    return divide_no_nan(1, _core.convert(x))


@api("scalar_mul")
def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """`scalar * x`, which keeps an `IndexedSlices` sparse."""
    if isinstance(x, tf.IndexedSlices):
        return tf.IndexedSlices(multiply(scalar, x.values), x.indices, x.dense_shape)
    return multiply(scalar, x)


@api("AddN")
def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of tensors of one shape."""
    if not len(inputs):
        raise ValueError("add_n needs at least one tensor")
    return op("AddN", inputs)


@api("Betainc")
def betainc(a: Any, b: Any, x: Any, name: str | None = None) -> Tensor:
    """The regularized incomplete beta function."""
    return op("Betainc", a, b, x)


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
    return multiply(t * limit, rsqrt(maximum(reduce_sum(square(t), axes, True), square(limit))))


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The L2 norm of all the tensors together. None counts as nothing."""
    return sqrt(add_n([reduce_sum(square(t)) for t in t_list if t is not None]))


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Tensor]:
    """The tensors scaled to a `global_norm` of at most `clip_norm`, and the norm before."""
    norm = global_norm(t_list) if use_norm is None else _core.convert(use_norm)
    scale = divide(clip_norm, maximum(norm, clip_norm))
    return [None if t is None else scalar_mul(scale, t) for t in t_list], norm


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
    axes = None if axis is None else cast(axis, dtypes.int32)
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
    return reduce_mean(real(deviation * conj(deviation)), axis, keepdims)


@api("reduce_std")
def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The standard deviation of the population."""
    return sqrt(reduce_variance(input_tensor, axis, keepdims))


@api("count_nonzero")
def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool = False,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements are not zero."""
    return reduce_sum(cast(not_equal(input, tf.zeros_like(input)), dtype), axis, keepdims)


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
    return unsorted_segment_sum(data, segment_ids, num_segments) / maximum(counts, 1)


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
    arr = cast(arr, dtypes.int32)
    size = maximum(reduce_max(arr) + 1, 0 if minlength is None else minlength)
    size = size if maxlength is None else minimum(size, maxlength)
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
    pairs = tf.stack([cast(labels, dtypes.int64), cast(predictions, dtypes.int64)], 1)
    count = reduce_max(pairs) + 1 if num_classes is None else cast(num_classes, dtypes.int64)
    amounts = tf.ones_like(pairs[:, 0], dtype) if weights is None else cast(weights, dtype)
    return tf.scatter_nd(pairs, amounts, [count, count])


@api("MatMul")
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The product of the matrices in the last two axes. The other axes broadcast."""
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("an operand can be transposed or adjoint, but not both")
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        a, b = matching(a, b)
    if output_type is not None:
        a, b = cast(a, output_type), cast(b, output_type)
    if a.dtype is not b.dtype and _core.is_tracing():
        raise TypeError(f"`a` and `b` must have the same dtype, got {a.dtype!r} != {b.dtype!r}")
    return compound("matmul", a, b, *map(bool, (transpose_a, transpose_b, adjoint_a, adjoint_b)))


@api("einsum", names_last_op=False)
def _einsum_by_ops(equation: str, *inputs: Any, name: str | None = None) -> Tensor:
    """`einsum` where a tape or a graph must see it, or an operand needs converting."""
    tensors = matching(*inputs)
    if len({x.dtype for x in tensors}) > 1 and _core.is_tracing():
        raise TypeError(f"the operands must have one dtype, but have {[x.dtype for x in tensors]}")
    return _core.einsum(equation, tensors)


_einsum_in_place = _core.einsum_in_place


def einsum(equation: str, *inputs: Any, optimize: Any = None, name: str | None = None) -> Tensor:
    """A sum of products of any number of operands, in Einstein's notation: "bij,bjk->bik".

    A repeated label reads a diagonal, or in the output writes one; `...` stands for axes that
    broadcast. The order of the products is always searched for, whatever `optimize` says. NumPy's
    arrays are read in place, with any strides.
    """
    try:
        result = _einsum_in_place(equation, inputs)
        return _einsum_by_ops(equation, *inputs, name=name) if result is None else result
    except InvalidArgumentError as error:
        raise EinsumError(None, None, error.message) from None


@api("Tensordot")
def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Sums over the last `axes` axes of `a` and the first of `b`, or over two lists of axes."""
    a, b = matching(a, b)
    if a.ndim is None or b.ndim is None:
        raise ValueError("tensordot needs operands of known rank")
    axes = tf.get_static_value(axes)
    if not hasattr(axes, "__len__"):
        axes = range(a.ndim - axes, a.ndim), range(axes)
    of_a, of_b = (list(x) if hasattr(x, "__len__") else [x] for x in axes)
    if len(of_a) != len(of_b) or len(of_a) > min(a.ndim, b.ndim):
        raise ValueError(f"cannot contract the axes {of_a} of {a.shape} with {of_b} of {b.shape}")
    labels = [chr(0x100 + i) if i >= 26 else chr(ord("a") + i) for i in range(a.ndim + b.ndim)]
    left, right = labels[: a.ndim], labels[a.ndim :]
    for i, j in zip(of_a, of_b, strict=True):
        right[j] = left[i]
    output = [label for label in left + right if (label in left) != (label in right)]
    return einsum(f"{''.join(left)},{''.join(right)}->{''.join(output)}", a, b)


@api("l2_normalize")
def l2_normalize(
    x: Any, axis: Any = None, epsilon: float = 1e-12, name: str | None = None
) -> Tensor:
    """`x / sqrt(max(sum(x * x), epsilon))`, with the sum over `axis`."""
    return compound("l2_normalize", _core.convert(x), axis, float(epsilon))


@api("Softmax")
def softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """`exp(logits)`, scaled to sum to 1 along `axis`, by default the last."""
    return compound("softmax", _core.convert(logits), -1 if axis is None else int(axis))


@api("LogSoftmax")
def log_softmax(logits: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return compound("log_softmax", _core.convert(logits), -1 if axis is None else int(axis))


@api("TopKV2")
def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> Any:
    """(values, indices) of the `k` largest elements along the last axis."""
    return tf.raw_ops.TopKV2(input=input, k=k, sorted=sorted, index_type=index_type)


@api("in_top_k")
def in_top_k(targets: Any, predictions: Any, k: Any, name: str | None = None) -> Tensor:
    """For each row, whether its target class is among the `k` with the highest scores."""
    return op("InTopKV2", predictions, targets, k)


invert_permutation = unary("InvertPermutation", "The inverse of a permutation.", elementwise=False)

explain_missing_names(__name__)
