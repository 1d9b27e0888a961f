#pragma once

// Elementwise arithmetic, reductions and matrix products, with TensorFlow's names and meanings.
// Binary functions broadcast as NumPy does and need operands of one dtype.

#include <optional>

#include "brook/tensor.h"

namespace brook {

BROOK_API Tensor cast(const Operand& x, DType dtype);

BROOK_API Tensor add(const Operand& x, const Operand& y);
BROOK_API Tensor subtract(const Operand& x, const Operand& y);
BROOK_API Tensor multiply(const Operand& x, const Operand& y);
/// True division: integers are first converted to floats, as in Python.
BROOK_API Tensor divide(const Operand& x, const Operand& y);
/// 0 where `y` is 0.
BROOK_API Tensor divide_no_nan(const Operand& x, const Operand& y);
BROOK_API Tensor floordiv(const Operand& x, const Operand& y);
/// The remainder of `floordiv`, with the sign of `y`.
BROOK_API Tensor floormod(const Operand& x, const Operand& y);
BROOK_API Tensor pow(const Operand& x, const Operand& y);
BROOK_API Tensor maximum(const Operand& x, const Operand& y);
BROOK_API Tensor minimum(const Operand& x, const Operand& y);
BROOK_API Tensor squared_difference(const Operand& x, const Operand& y);
BROOK_API Tensor atan2(const Operand& y, const Operand& x);
BROOK_API Tensor clip_by_value(const Operand& x, const Operand& low, const Operand& high);
/// The sum of tensors of one shape.
BROOK_API Tensor add_n(const Operands& terms);

BROOK_API Tensor equal(const Operand& x, const Operand& y);
BROOK_API Tensor not_equal(const Operand& x, const Operand& y);
BROOK_API Tensor less(const Operand& x, const Operand& y);
BROOK_API Tensor less_equal(const Operand& x, const Operand& y);
BROOK_API Tensor greater(const Operand& x, const Operand& y);
BROOK_API Tensor greater_equal(const Operand& x, const Operand& y);
BROOK_API Tensor logical_and(const Operand& x, const Operand& y);
BROOK_API Tensor logical_or(const Operand& x, const Operand& y);
BROOK_API Tensor logical_not(const Operand& x);

// These take a Tensor, so that `exp(1.0)` still means the C library's after `using namespace`.
#define BROOK_UNARY(name) \
  BROOK_API Tensor name(const Tensor& x, std::source_location = std::source_location::current())
BROOK_UNARY(negative);
BROOK_UNARY(abs);
BROOK_UNARY(sign);
BROOK_UNARY(reciprocal);
BROOK_UNARY(square);
BROOK_UNARY(sqrt);
BROOK_UNARY(rsqrt);
BROOK_UNARY(exp);
BROOK_UNARY(expm1);
BROOK_UNARY(log);
BROOK_UNARY(log1p);
BROOK_UNARY(sin);
BROOK_UNARY(cos);
BROOK_UNARY(tan);
BROOK_UNARY(asin);
BROOK_UNARY(acos);
BROOK_UNARY(atan);
BROOK_UNARY(sinh);
BROOK_UNARY(cosh);
BROOK_UNARY(tanh);
BROOK_UNARY(sigmoid);
BROOK_UNARY(erf);
BROOK_UNARY(erfc);
BROOK_UNARY(lgamma);
BROOK_UNARY(floor);
BROOK_UNARY(ceil);
BROOK_UNARY(round);  // Halves go to the even neighbour.
BROOK_UNARY(is_nan);
BROOK_UNARY(is_inf);
BROOK_UNARY(is_finite);
BROOK_UNARY(conj);  // These three also take real tensors.
BROOK_UNARY(real);
BROOK_UNARY(imag);
#undef BROOK_UNARY

/// TensorFlow's `tf.complex`.
BROOK_API Tensor make_complex(const Operand& real, const Operand& imag);

BROOK_API Tensor operator+(const Operand& x, const Operand& y);
BROOK_API Tensor operator-(const Operand& x, const Operand& y);
BROOK_API Tensor operator*(const Operand& x, const Operand& y);
BROOK_API Tensor operator/(const Operand& x, const Operand& y);
BROOK_API Tensor operator%(const Operand& x, const Operand& y);
BROOK_API Tensor operator-(const Operand& x);
// Comparisons give bool tensors. There is no `==`, which C++ expects to give a bool: use `equal`.
BROOK_API Tensor operator<(const Operand& x, const Operand& y);
BROOK_API Tensor operator<=(const Operand& x, const Operand& y);
BROOK_API Tensor operator>(const Operand& x, const Operand& y);
BROOK_API Tensor operator>=(const Operand& x, const Operand& y);
BROOK_API Tensor operator&(const Operand& x, const Operand& y);
BROOK_API Tensor operator|(const Operand& x, const Operand& y);
BROOK_API Tensor operator~(const Operand& x);

/// The axes to reduce: `1`, `{0, -1}`, an integer tensor, `{}` for none, or `Axes::all()`.
class BROOK_API Axes {
 public:
  Axes(int axis);
  Axes(std::initializer_list<int64_t> axes);
  Axes(const std::vector<int64_t>& axes);
  Axes(const Tensor& axes);
  static Axes all();

  /// The axes of `x` that this names, as an op takes them.
  Operand of(const Tensor& x) const;

 private:
  explicit Axes(std::nullopt_t);
  std::optional<Operand> axes_;
};

struct ReduceOptions {
  bool keepdims = false;  ///< Keeps each reduced axis, with size 1.
};

BROOK_API Tensor reduce_sum(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_mean(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_prod(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_max(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_min(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_all(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_any(const Operand& x, const Axes& axes = Axes::all(), ReduceOptions = {});
BROOK_API Tensor reduce_logsumexp(const Operand& x, const Axes& axes = Axes::all(),
                                  ReduceOptions = {});
/// The first index of the largest or smallest element along `axis`.
BROOK_API Tensor argmax(const Operand& x, const Operand& axis = 0, DType dtype = DType::kInt64);
BROOK_API Tensor argmin(const Operand& x, const Operand& axis = 0, DType dtype = DType::kInt64);

struct ScanOptions {
  bool exclusive = false;  ///< Leaves each element out of its own result.
  bool reverse = false;
};

BROOK_API Tensor cumsum(const Operand& x, const Operand& axis = 0, ScanOptions = {});
BROOK_API Tensor cumprod(const Operand& x, const Operand& axis = 0, ScanOptions = {});

/// Row `i` of the result is the sum of the rows of `data` whose id is `i`. Negative ids are
/// dropped.
BROOK_API Tensor unsorted_segment_sum(const Operand& data, const Operand& segment_ids,
                                      const Operand& num_segments);

struct MatMulOptions {
  bool transpose_a = false;
  bool transpose_b = false;
  bool adjoint_a = false;  ///< Transposes and conjugates.
  bool adjoint_b = false;
};

/// The product of the matrices in the last two axes. The other axes broadcast.
BROOK_API Tensor matmul(const Operand& a, const Operand& b, MatMulOptions = {});

}  // namespace brook
