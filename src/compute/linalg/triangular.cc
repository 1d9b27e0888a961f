#include <numeric>
#include <vector>

#include "compute/contraction.h"
#include "compute/copy.h"
#include "compute/linalg.h"
#include "compute/linalg/matrix.h"
#include "core/errors.h"

// Triangular systems, and the factorizations into triangles. Each halves its matrix recursively, so
// that nearly all of its work is matrix products. Matrices that are written have adjacent columns.

namespace brook::compute {
namespace {

constexpr int64_t kLeafSize = 24;  // Up to here, plain loops beat planning a product.

enum class Diagonal { kStored, kOnes };

// c -= a * b.
template <class T>
void subtract_product(const Matrix<T>& c, const Matrix<T>& a, const Matrix<T>& b) {
  const bool has_parts = is_complex(kDTypeOf<T>);
  const Contraction product = {.dtype = kDTypeOf<T>,
                               .axes = {{c.rows, a.row_stride, 0, c.row_stride},
                                        {c.columns, 0, b.column_stride, c.column_stride},
                                        {a.columns, a.column_stride, b.row_stride, 0}},
                               .conjugate_a = has_parts && a.is_conjugated,
                               .conjugate_b = has_parts && b.is_conjugated};
  ContractionPlan(product).run(a.data, b.data, c.data, {.alpha = -1, .beta = 1});
}

// Replaces `b` by the solution of a x = b.
template <class T>
void substitute(const Matrix<T>& a, Triangle triangle, Diagonal diagonal, const Matrix<T>& b) {
  const int64_t n = a.rows;
  const bool is_lower = triangle == Triangle::kLower;
  if (n > kLeafSize) {
    const int64_t half = n / 2;
    const int64_t rest = n - half;
    const int64_t first = is_lower ? 0 : rest;
    const int64_t second = is_lower ? half : 0;
    substitute(a.block(first, first, half, half), triangle, diagonal, b.row_range(first, half));
    subtract_product(b.row_range(second, rest), a.block(second, first, rest, half),
                     b.row_range(first, half));
    substitute(a.block(second, second, rest, rest), triangle, diagonal, b.row_range(second, rest));
    return;
  }
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = is_lower ? step : n - 1 - step;
    T* row = &b.at(i, 0);
    for (int64_t j = is_lower ? 0 : i + 1; j < (is_lower ? i : n); ++j) {
      add_multiple(row, -a(i, j), &b.at(j, 0), b.columns);
    }
    if (diagonal == Diagonal::kOnes) continue;
    const T pivot = a(i, i);
    for (int64_t j = 0; j < b.columns; ++j) row[j] /= pivot;
  }
}

// Replaces the upper triangle by U, where a = adjoint(U) U, and spoils the rest. Returns whether
// `a` is positive definite.
template <class T>
bool factor_cholesky(const Matrix<T>& a) {
  const int64_t n = a.rows;
  if (n > kLeafSize) {
    const int64_t half = n / 2;
    const Matrix<T> head = a.block(0, 0, half, half);
    const Matrix<T> side = a.block(0, half, half, n - half);
    const Matrix<T> tail = a.block(half, half, n - half, n - half);
    if (!factor_cholesky(head)) return false;
    substitute(head.adjoint(), Triangle::kLower, Diagonal::kStored, side);
    subtract_product(tail, side.adjoint(), side);
    return factor_cholesky(tail);
  }
  for (int64_t k = 0; k < n; ++k) {
    if (std::real(a(k, k)) <= 0) return false;
    const double root = std::sqrt(std::real(a(k, k)));
    a.at(k, k) = root;
    for (int64_t j = k + 1; j < n; ++j) a.at(k, j) /= root;
    for (int64_t i = k + 1; i < n; ++i) {
      add_multiple(&a.at(i, i), -conjugate(a(k, i)), &a.at(k, i), n - i);
    }
  }
  return true;
}

// Gaussian elimination with partial pivoting, in place.
template <class T>
class Lu {
 public:
  explicit Lu(const Matrix<T>& a) : a_(a), rows_(a.rows) {
    std::iota(rows_.begin(), rows_.end(), 0);
    eliminate(0, a.columns);
  }

  const std::vector<int64_t>& rows() const { return rows_; }
  double permutation_sign() const { return sign_; }

  // As in TensorFlow, a NaN passes through a solution but is refused in an inverse.
  void require_invertible(int64_t index, bool refuses_nan = false) const {
    for (int64_t k = 0; k < a_.rows; ++k) {
      if (refuses_nan ? std::abs(a_(k, k)) > 0 : a_(k, k) != T(0)) continue;
      throw invalid_argument("matrix {} of the input is not invertible: its pivot {} is {}", index,
                             k, std::abs(a_(k, k)));
    }
  }

  // `x` holds the right-hand sides, with their rows in the order of `rows()`.
  void solve_permuted(const Matrix<T>& x) const {
    substitute(a_, Triangle::kLower, Diagonal::kOnes, x);
    substitute(a_, Triangle::kUpper, Diagonal::kStored, x);
  }

 private:
  // Factors the columns from `begin` up to `end`.
  void eliminate(int64_t begin, int64_t end) {
    if (end - begin <= kLeafSize) {
      for (int64_t k = begin; k < end; ++k) eliminate_column(k, end);
      return;
    }
    const int64_t half = (end - begin) / 2;
    const int64_t middle = begin + half;
    const int64_t below = a_.rows - middle;
    const Matrix<T> side = a_.block(begin, middle, half, end - middle);
    eliminate(begin, middle);
    substitute(a_.block(begin, begin, half, half), Triangle::kLower, Diagonal::kOnes, side);
    subtract_product(a_.block(middle, middle, below, end - middle),
                     a_.block(middle, begin, below, half), side);
    eliminate(middle, end);
  }

  void eliminate_column(int64_t k, int64_t end) {
    int64_t best = k;
    double largest = 0;
    for (int64_t i = k; i < a_.rows; ++i) {
      if (const double magnitude = std::abs(a_.at(i, k)); magnitude > largest) {
        largest = magnitude;
        best = i;
      }
    }
    if (best != k) {
      std::swap_ranges(&a_.at(k, 0), &a_.at(k, 0) + a_.columns, &a_.at(best, 0));
      std::swap(rows_[k], rows_[best]);
      sign_ = -sign_;
    }
    const T pivot = a_.at(k, k);
    if (pivot == T(0)) return;
    for (int64_t i = k + 1; i < a_.rows; ++i) {
      T* row = &a_.at(i, k);
      add_multiple(row + 1, -(*row /= pivot), &a_.at(k, k) + 1, end - k - 1);
    }
  }

  Matrix<T> a_;
  std::vector<int64_t> rows_;
  double sign_ = 1;
};

template <class T>
void replace_by_adjoint(const Matrix<T>& a) {
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      const T lower = a(i, j);
      a.at(i, j) = conjugate(a(j, i));
      a.at(j, i) = conjugate(lower);
    }
  }
}

double direction_of(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
Complex128 direction_of(Complex128 x) { return x == 0.0 ? x : x / std::abs(x); }

// An undefined `b` stands for the identity.
Value solve_or_invert(const Value& a, const Value& b, bool adjoint) {
  const Shape& shape = b.defined() ? b.shape() : a.shape();
  if (shape.num_elements() == 0) return {a.dtype(), shape};
  const Value factors = widened_copy(a);
  const Value sides = b.defined() ? widened(b) : Value();
  const Value solutions = Value::zeros(factors.dtype(), shape);
  dispatch(kWideTypes, factors.dtype(), [&]<class T>() {
    for_each_matrix(solutions, [&](int64_t index) {
      const Matrix<T> matrix = matrix_at<T>(factors, index);
      const Matrix<T> x = matrix_at<T>(solutions, index);
      if (adjoint) replace_by_adjoint(matrix);
      const Lu<T> lu(matrix);
      lu.require_invertible(index, !sides.defined());
      for (int64_t i = 0; i < x.rows; ++i) {
        if (sides.defined()) {
          x.row_range(i, 1).assign(matrix_at<T>(sides, index).row_range(lu.rows()[i], 1));
        } else {
          x.at(i, lu.rows()[i]) = 1;
        }
      }
      lu.solve_permuted(x);
    });
  });
  return cast(solutions, a.dtype());
}

}  // namespace

Value cholesky(const Value& a) {
  if (a.size() == 0) return a;
  const Value factors = widened_copy(a);
  dispatch(kWideTypes, factors.dtype(), [&]<class T>() {
    for_each_matrix(factors, [&](int64_t index) {
      const Matrix<T> matrix = matrix_at<T>(factors, index);
      replace_by_adjoint(matrix);
      const bool is_positive = factor_cholesky(matrix);
      for (int64_t i = 0; i < matrix.rows; ++i) {
        for (int64_t j = 0; j <= i; ++j) {
          const T upper = std::exchange(matrix.at(j, i), T(0));
          matrix.at(i, j) = is_positive ? conjugate(upper) : T(NAN);
        }
      }
    });
  });
  return cast(factors, a.dtype());
}

LuFactors lu(const Value& a) {
  Value permutation(DType::kInt64, a.shape().slice(0, a.rank() - 1));
  if (a.size() == 0) return {a, permutation};
  const Value factors = widened_copy(a);
  dispatch(kWideTypes, factors.dtype(), [&]<class T>() {
    for_each_matrix(factors, [&](int64_t index) {
      const Lu<T> lu(matrix_at<T>(factors, index));
      lu.require_invertible(index);
      std::ranges::copy(lu.rows(), permutation.mutable_data<int64_t>() + index * a.dim(-1));
    });
  });
  return {cast(factors, a.dtype()), permutation};
}

Value inverse(const Value& a, bool adjoint) { return solve_or_invert(a, {}, adjoint); }

Value solve(const Value& a, const Value& b, bool adjoint) { return solve_or_invert(a, b, adjoint); }

Value triangular_solve(const Value& a, const Value& b, Triangle triangle, bool adjoint) {
  const Shape batch = broadcast_shapes(batch_shape(a), batch_shape(b));
  const Shape shape = batch + Shape{b.dim(-2), b.dim(-1)};
  if (shape.num_elements() == 0) return {a.dtype(), shape};
  const Value triangles = widened(a);
  const Value solutions = widened_copy(broadcast_to(b, shape));
  const Dims strides = broadcast_strides(batch_shape(a), batch);
  if (adjoint) triangle = triangle == Triangle::kLower ? Triangle::kUpper : Triangle::kLower;
  dispatch(kWideTypes, triangles.dtype(), [&]<class T>() {
    for_each_matrix(solutions, [&](int64_t index) {
      int64_t source = 0;
      for (int64_t axis = batch.rank(), rest = index; axis-- > 0; rest /= batch[axis]) {
        source += rest % batch[axis] * strides[axis];
      }
      const Matrix<T> matrix = matrix_at<T>(triangles, source);
      substitute(adjoint ? matrix.adjoint() : matrix, triangle, Diagonal::kStored,
                 matrix_at<T>(solutions, index));
    });
  });
  return cast(solutions, a.dtype());
}

Determinants determinants(const Value& a) {
  const Value factors = widened_copy(a);
  Value values(factors.dtype(), batch_shape(a));
  Value signs(factors.dtype(), values.shape());
  Value logs(DType::kFloat64, values.shape());
  dispatch(kWideTypes, factors.dtype(), [&]<class T>() {
    for_each_matrix(factors, [&](int64_t index) {
      const Matrix<T> matrix = matrix_at<T>(factors, index);
      T sign = Lu<T>(matrix).permutation_sign();
      T product = sign;
      bool is_in_range = true;
      double log = 0;
      for (int64_t k = 0; k < matrix.rows; ++k) {
        const T pivot = matrix(k, k);
        const double magnitude = std::abs(pivot);
        log += std::log(magnitude);
        sign *= direction_of(pivot);
        is_in_range &= std::isnormal(std::abs(product *= pivot));
      }
      // The product is the more exact, unless it overflowed or underflowed on the way.
      values.mutable_data<T>()[index] =
          is_in_range || std::isinf(log) ? product : sign * std::exp(log);
      signs.mutable_data<T>()[index] = sign;
      logs.mutable_data<double>()[index] = log;
    });
  });
  return {cast(values, a.dtype()), cast(signs, a.dtype()), cast(logs, a.dtype())};
}

}  // namespace brook::compute
