#pragma once

// Teaching ops an extension type. For one op, overload it beside the type. For all elementwise ops
// and operators at once, define these beside it, for any operand and result types:
//
//     Masked unary_elementwise(const UnaryOp& op, const Masked& x) {
//       return {op(x.values), x.mask};
//     }
//     Masked binary_elementwise(const BinaryOp& op, const Masked& x, const Masked& y) {
//       return {op(x.values, y.values), x.mask & y.mask};
//     }
//
// An overload for one op takes precedence. An op that has neither does not compile.

#include <functional>
#include <string_view>

#include "brook/activations.h"
#include "brook/array.h"
#include "brook/detail/reflection.h"
#include "brook/math.h"

namespace brook {

/// The op that was called, with its other arguments bound. It is valid during the handler's call.
struct UnaryOp {
  std::string_view name;  ///< That of the function: "exp", or "negative" for `-x`.
  std::function<Tensor(const Tensor&)> apply;
  Tensor operator()(const Tensor& x) const { return apply(x); }
};

struct BinaryOp {
  std::string_view name;
  Tensor (*apply)(const Operand&, const Operand&);
  Tensor operator()(const Operand& x, const Operand& y) const { return apply(x, y); }
};

namespace detail {

template <class T>
concept HasUnary =
    Extension<T> && requires(const UnaryOp& op, const T& x) { unary_elementwise(op, x); };
template <class X, class Y>
concept HasBinary =
    (Extension<X> || Extension<Y>) &&
    requires(const BinaryOp& op, const X& x, const Y& y) { binary_elementwise(op, x, y); };

}  // namespace detail

// clang-format off
#define BROOK_UNARY_AS(function, op, arguments, ...)                                     \
  template <detail::HasUnary T>                                                          \
  auto function(const T& value __VA_OPT__(,) __VA_ARGS__) {                              \
    return unary_elementwise(                                                            \
        UnaryOp{#op, [&](const Tensor& x) { return brook::op arguments; }}, value);      \
  }
#define BROOK_UNARY(op) BROOK_UNARY_AS(op, op, (x))
#define BROOK_BINARY_AS(function, op)                                                    \
  template <class X, class Y>                                                            \
    requires detail::HasBinary<X, Y>                                                     \
  auto function(const X& x, const Y& y) {                                                \
    return binary_elementwise(BinaryOp{#op, brook::op}, x, y);                           \
  }
#define BROOK_BINARY(op) BROOK_BINARY_AS(op, op)

BROOK_UNARY(negative) BROOK_UNARY(abs) BROOK_UNARY(sign) BROOK_UNARY(reciprocal)
BROOK_UNARY(square) BROOK_UNARY(sqrt) BROOK_UNARY(rsqrt) BROOK_UNARY(exp) BROOK_UNARY(expm1)
BROOK_UNARY(log) BROOK_UNARY(log1p) BROOK_UNARY(sin) BROOK_UNARY(cos) BROOK_UNARY(tan)
BROOK_UNARY(asin) BROOK_UNARY(acos) BROOK_UNARY(atan) BROOK_UNARY(sinh) BROOK_UNARY(cosh)
BROOK_UNARY(tanh) BROOK_UNARY(sigmoid) BROOK_UNARY(erf) BROOK_UNARY(erfc) BROOK_UNARY(lgamma)
BROOK_UNARY(floor) BROOK_UNARY(ceil) BROOK_UNARY(round) BROOK_UNARY(is_nan) BROOK_UNARY(is_inf)
BROOK_UNARY(is_finite) BROOK_UNARY(conj) BROOK_UNARY(real) BROOK_UNARY(imag)
BROOK_UNARY(logical_not) BROOK_UNARY(zeros_like) BROOK_UNARY(ones_like) BROOK_UNARY(identity)
BROOK_UNARY(stop_gradient) BROOK_UNARY(relu) BROOK_UNARY(relu6) BROOK_UNARY(elu) BROOK_UNARY(selu)
BROOK_UNARY(softplus) BROOK_UNARY(softsign) BROOK_UNARY(silu)
BROOK_UNARY_AS(cast, cast, (x, dtype), DType dtype)
BROOK_UNARY_AS(clip_by_value, clip_by_value, (x, low, high), const Operand& low, const Operand& high)
BROOK_UNARY_AS(leaky_relu, leaky_relu, (x, alpha), float alpha = 0.2F)
BROOK_UNARY_AS(gelu, gelu, (x, options), GeluOptions options = {})
BROOK_UNARY_AS(operator-, negative, (x)) BROOK_UNARY_AS(operator~, logical_not, (x))

BROOK_BINARY(add) BROOK_BINARY(subtract) BROOK_BINARY(multiply) BROOK_BINARY(divide)
BROOK_BINARY(divide_no_nan) BROOK_BINARY(floordiv) BROOK_BINARY(floormod) BROOK_BINARY(pow)
BROOK_BINARY(maximum) BROOK_BINARY(minimum) BROOK_BINARY(squared_difference) BROOK_BINARY(atan2)
BROOK_BINARY(equal) BROOK_BINARY(not_equal) BROOK_BINARY(less) BROOK_BINARY(less_equal)
BROOK_BINARY(greater) BROOK_BINARY(greater_equal) BROOK_BINARY(logical_and)
BROOK_BINARY(logical_or) BROOK_BINARY(make_complex)
BROOK_BINARY_AS(operator+, add) BROOK_BINARY_AS(operator-, subtract)
BROOK_BINARY_AS(operator*, multiply) BROOK_BINARY_AS(operator/, divide)
BROOK_BINARY_AS(operator%, floormod) BROOK_BINARY_AS(operator<, less)
BROOK_BINARY_AS(operator<=, less_equal) BROOK_BINARY_AS(operator>, greater)
BROOK_BINARY_AS(operator>=, greater_equal) BROOK_BINARY_AS(operator&, logical_and)
BROOK_BINARY_AS(operator|, logical_or)
// clang-format on

#undef BROOK_UNARY_AS
#undef BROOK_UNARY
#undef BROOK_BINARY_AS
#undef BROOK_BINARY

}  // namespace brook
