"""Arithmetic, comparisons and reductions.

Binary functions broadcast as NumPy does. Their operands must have one dtype, which a Python number
takes from the other operand.
"""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._convert import convert_to_tensor, matching
from tensorbrook._elementwise import binary, compound, op, unary
from tensorbrook._missing import explain_missing_names
from tensorbrook._reductions import argmax as argmax
from tensorbrook._reductions import argmin as argmin
from tensorbrook._reductions import bincount as bincount
from tensorbrook._reductions import confusion_matrix as confusion_matrix
from tensorbrook._reductions import count_nonzero as count_nonzero
from tensorbrook._reductions import cumprod as cumprod
from tensorbrook._reductions import cumsum as cumsum
from tensorbrook._reductions import cumulative_logsumexp as cumulative_logsumexp
from tensorbrook._reductions import reduce_all as reduce_all
from tensorbrook._reductions import reduce_any as reduce_any
from tensorbrook._reductions import reduce_euclidean_norm as reduce_euclidean_norm
from tensorbrook._reductions import reduce_logsumexp as reduce_logsumexp
from tensorbrook._reductions import reduce_max as reduce_max
from tensorbrook._reductions import reduce_mean as reduce_mean
from tensorbrook._reductions import reduce_min as reduce_min
from tensorbrook._reductions import reduce_prod as reduce_prod
from tensorbrook._reductions import reduce_std as reduce_std
from tensorbrook._reductions import reduce_sum as reduce_sum
from tensorbrook._reductions import reduce_variance as reduce_variance
from tensorbrook._reductions import segment_max as segment_max
from tensorbrook._reductions import segment_mean as segment_mean
from tensorbrook._reductions import segment_min as segment_min
from tensorbrook._reductions import segment_prod as segment_prod
from tensorbrook._reductions import segment_sum as segment_sum
from tensorbrook._reductions import unsorted_segment_max as unsorted_segment_max
from tensorbrook._reductions import unsorted_segment_mean as unsorted_segment_mean
from tensorbrook._reductions import unsorted_segment_min as unsorted_segment_min
from tensorbrook._reductions import unsorted_segment_prod as unsorted_segment_prod
from tensorbrook._reductions import unsorted_segment_sum as unsorted_segment_sum
from tensorbrook._tensor import Tensor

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
    return cast(tf.clip_by_value(value, low, high), dtype)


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
