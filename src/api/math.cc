#include "brook/math.h"

#include <numeric>

#include "brook/array.h"
#include "core/errors.h"
#include "graph/apply.h"

namespace brook {
namespace {

Tensor scan(std::string_view name, const Operand& x, const Operand& axis, ScanOptions options) {
  return op(name, {x, axis}, {{"exclusive", options.exclusive}, {"reverse", options.reverse}});
}

// The dtype that a binary op on `x` and `y` works in.
DType common_dtype(const Operand& x, const Operand& y) {
  if (x.is_literal() && y.is_literal() && is_floating(x.tensor().dtype())) return DType::kFloat32;
  return (x.is_literal() ? y : x).tensor().dtype();
}

// An op that is named one way for bool and another for integers.
Tensor logical_or_bitwise(std::string_view suffix, const Operand& x, const Operand& y) {
  return op(format("{}{}", common_dtype(x, y) == DType::kBool ? "Logical" : "Bitwise", suffix),
            {x, y});
}

}  // namespace

Tensor cast(const Operand& x, DType dtype) {
  // A literal keeps all its digits on the way.
  const Tensor from = x.tensor(x.is_literal() && is_floating(x.tensor().dtype()) ? DType::kFloat64
                                                                                 : DType::kInvalid);
  return from.dtype() == dtype ? from
                               : op("Cast", {Operand(from, x.location())}, {{"DstT", dtype}});
}

Tensor add(const Operand& x, const Operand& y) {
  return op(common_dtype(x, y) == DType::kString ? "Add" : "AddV2", {x, y});
}

Tensor divide(const Operand& x, const Operand& y) {
  const DType dtype = common_dtype(x, y);
  if (!is_integer(dtype)) return op("RealDiv", {x, y});
  if (!x.is_literal() && !y.is_literal() && y.tensor().dtype() != dtype) {
    throw invalid_argument("cannot divide {} by {}; cast one of them first", dtype,
                           y.tensor().dtype());
  }
  const DType wide = dtype_size(dtype) <= 2 ? DType::kFloat32 : DType::kFloat64;
  return op("RealDiv", {Operand(cast(x, wide), x.location()), cast(y, wide)});
}

#define BROOK_BINARY(name, op_name) \
  Tensor name(const Operand& x, const Operand& y) { return op(op_name, {x, y}); }
BROOK_BINARY(subtract, "Sub")
BROOK_BINARY(multiply, "Mul")
BROOK_BINARY(divide_no_nan, "DivNoNan")
BROOK_BINARY(floordiv, "FloorDiv")
BROOK_BINARY(floormod, "FloorMod")
BROOK_BINARY(pow, "Pow")
BROOK_BINARY(maximum, "Maximum")
BROOK_BINARY(minimum, "Minimum")
BROOK_BINARY(squared_difference, "SquaredDifference")
BROOK_BINARY(atan2, "Atan2")
BROOK_BINARY(equal, "Equal")
BROOK_BINARY(not_equal, "NotEqual")
BROOK_BINARY(less, "Less")
BROOK_BINARY(less_equal, "LessEqual")
BROOK_BINARY(greater, "Greater")
BROOK_BINARY(greater_equal, "GreaterEqual")
BROOK_BINARY(logical_and, "LogicalAnd")
BROOK_BINARY(logical_or, "LogicalOr")
#undef BROOK_BINARY

#define BROOK_UNARY(name, op_name)                              \
  Tensor name(const Tensor& x, std::source_location location) { \
    return op(op_name, {Operand(x, location)});                 \
  }
BROOK_UNARY(negative, "Neg")
BROOK_UNARY(sign, "Sign")
BROOK_UNARY(reciprocal, "Reciprocal")
BROOK_UNARY(square, "Square")
BROOK_UNARY(sqrt, "Sqrt")
BROOK_UNARY(rsqrt, "Rsqrt")
BROOK_UNARY(exp, "Exp")
BROOK_UNARY(expm1, "Expm1")
BROOK_UNARY(log, "Log")
BROOK_UNARY(log1p, "Log1p")
BROOK_UNARY(sin, "Sin")
BROOK_UNARY(cos, "Cos")
BROOK_UNARY(tan, "Tan")
BROOK_UNARY(asin, "Asin")
BROOK_UNARY(acos, "Acos")
BROOK_UNARY(atan, "Atan")
BROOK_UNARY(sinh, "Sinh")
BROOK_UNARY(cosh, "Cosh")
BROOK_UNARY(tanh, "Tanh")
BROOK_UNARY(sigmoid, "Sigmoid")
BROOK_UNARY(erf, "Erf")
BROOK_UNARY(erfc, "Erfc")
BROOK_UNARY(lgamma, "Lgamma")
BROOK_UNARY(floor, "Floor")
BROOK_UNARY(ceil, "Ceil")
BROOK_UNARY(round, "Round")
BROOK_UNARY(is_nan, "IsNan")
BROOK_UNARY(is_inf, "IsInf")
BROOK_UNARY(is_finite, "IsFinite")
#undef BROOK_UNARY

Tensor abs(const Tensor& x, std::source_location location) {
  if (!is_complex(x.dtype())) return op("Abs", {Operand(x, location)});
  return op("ComplexAbs", {Operand(x, location)}, {{"Tout", real_dtype(x.dtype())}});
}

Tensor conj(const Tensor& x, std::source_location location) {
  return is_complex(x.dtype()) ? op("Conj", {Operand(x, location)}) : x;
}

Tensor real(const Tensor& x, std::source_location location) {
  return is_complex(x.dtype())
             ? op("Real", {Operand(x, location)}, {{"Tout", real_dtype(x.dtype())}})
             : x;
}

Tensor imag(const Tensor& x, std::source_location location) {
  if (!is_complex(x.dtype())) return zeros_like(Operand(x, location));
  return op("Imag", {Operand(x, location)}, {{"Tout", real_dtype(x.dtype())}});
}

Tensor make_complex(const Operand& real, const Operand& imag) {
  const bool is_wide = common_dtype(real, imag) == DType::kFloat64;
  return op("Complex", {real, imag}, {{"Tout", is_wide ? DType::kComplex128 : DType::kComplex64}});
}

Tensor logical_not(const Operand& x) { return op("LogicalNot", {x}); }
Tensor clip_by_value(const Operand& x, const Operand& low, const Operand& high) {
  return maximum(minimum(x, high), low);
}
Tensor add_n(const Operands& terms) {
  return terms.size() == 1 ? terms[0].tensor() : op("AddN", terms);
}

Tensor operator+(const Operand& x, const Operand& y) { return add(x, y); }
Tensor operator-(const Operand& x, const Operand& y) { return subtract(x, y); }
Tensor operator*(const Operand& x, const Operand& y) { return multiply(x, y); }
Tensor operator/(const Operand& x, const Operand& y) { return divide(x, y); }
Tensor operator%(const Operand& x, const Operand& y) { return floormod(x, y); }
Tensor operator-(const Operand& x) { return op("Neg", {x}); }
Tensor operator<(const Operand& x, const Operand& y) { return less(x, y); }
Tensor operator<=(const Operand& x, const Operand& y) { return less_equal(x, y); }
Tensor operator>(const Operand& x, const Operand& y) { return greater(x, y); }
Tensor operator>=(const Operand& x, const Operand& y) { return greater_equal(x, y); }
Tensor operator&(const Operand& x, const Operand& y) { return logical_or_bitwise("And", x, y); }
Tensor operator|(const Operand& x, const Operand& y) { return logical_or_bitwise("Or", x, y); }
Tensor operator~(const Operand& x) {
  return op(x.tensor().dtype() == DType::kBool ? "LogicalNot" : "Invert", {x});
}

Axes::Axes(int axis) : axes_(Operand(axis)) {}
Axes::Axes(std::initializer_list<int64_t> axes) : axes_(Operand(axes)) {}
Axes::Axes(const std::vector<int64_t>& axes) : axes_(Operand(axes)) {}
Axes::Axes(const Tensor& axes) : axes_(Operand(axes)) {}
Axes::Axes(std::nullopt_t) {}
Axes Axes::all() { return Axes(std::nullopt); }

Operand Axes::of(const Tensor& x) const {
  if (axes_) return *axes_;
  if (x.rank() == kUnknown) return range(rank_of(x));
  std::vector<int64_t> all(x.rank());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

#define BROOK_REDUCTION(name, op_name)                                               \
  Tensor name(const Operand& x, const Axes& axes, ReduceOptions options) {           \
    return op(op_name, {x, axes.of(x.tensor())}, {{"keep_dims", options.keepdims}}); \
  }
BROOK_REDUCTION(reduce_sum, "Sum")
BROOK_REDUCTION(reduce_mean, "Mean")
BROOK_REDUCTION(reduce_prod, "Prod")
BROOK_REDUCTION(reduce_max, "Max")
BROOK_REDUCTION(reduce_min, "Min")
BROOK_REDUCTION(reduce_all, "All")
BROOK_REDUCTION(reduce_any, "Any")
#undef BROOK_REDUCTION

Tensor reduce_logsumexp(const Operand& x, const Axes& axes, ReduceOptions options) {
  const Tensor largest = reduce_max(x, axes, {.keepdims = true});
  const Tensor shift = stop_gradient(where(is_finite(largest), largest, 0));
  const Tensor shifted = log(reduce_sum(exp(x - shift), axes, options));
  return shifted + (options.keepdims ? shift : reshape(shift, shape_of(shifted)));
}

Tensor argmax(const Operand& x, const Operand& axis, DType dtype) {
  return op("ArgMax", {x, axis}, {{"output_type", dtype}});
}
Tensor argmin(const Operand& x, const Operand& axis, DType dtype) {
  return op("ArgMin", {x, axis}, {{"output_type", dtype}});
}
Tensor cumsum(const Operand& x, const Operand& axis, ScanOptions options) {
  return scan("Cumsum", x, axis, options);
}
Tensor cumprod(const Operand& x, const Operand& axis, ScanOptions options) {
  return scan("Cumprod", x, axis, options);
}

Tensor unsorted_segment_sum(const Operand& data, const Operand& segment_ids,
                            const Operand& num_segments) {
  return op("UnsortedSegmentSum", {data, segment_ids, num_segments});
}

Tensor matmul(const Operand& a, const Operand& b, MatMulOptions options) {
  if ((options.transpose_a && options.adjoint_a) || (options.transpose_b && options.adjoint_b)) {
    throw invalid_argument("matmul takes transpose or adjoint for an operand, not both");
  }
  // MatMul only transposes and BatchMatMulV2 only takes adjoints; a conjugate makes up the
  // difference.
  const bool is_plain = a.tensor().rank() == 2 && b.tensor().rank() == 2;
  const auto prepared = [&](const Operand& x, bool transposes, bool adjoints) {
    return (is_plain ? adjoints : transposes) ? Operand(conj(x.tensor()), x.location()) : x;
  };
  return op(is_plain ? "MatMul" : "BatchMatMulV2",
            {prepared(a, options.transpose_a, options.adjoint_a),
             prepared(b, options.transpose_b, options.adjoint_b)},
            {{is_plain ? "transpose_a" : "adj_x", options.transpose_a || options.adjoint_a},
             {is_plain ? "transpose_b" : "adj_y", options.transpose_b || options.adjoint_b}});
}

}  // namespace brook
