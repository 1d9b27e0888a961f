#include <numeric>
#include <vector>

#include "compute/linalg.h"
#include "compute/linalg/matrix.h"
#include "compute/linalg/rotations.h"
#include "core/errors.h"

// The factorizations with unitary factors, by Householder reflections.

namespace brook::compute {
namespace {

// A matrix with memory of its own, in which the elements of a column are adjacent.
template <class T>
class ColumnMatrix : public Matrix<T> {
 public:
  ColumnMatrix(int64_t height, int64_t width)
      : Matrix<T>{nullptr, height, width, 1, height}, memory_(kDTypeOf<T>, {width, height}) {
    this->data = memory_.mutable_data<T>();
  }
  explicit ColumnMatrix(const Matrix<T>& source) : ColumnMatrix(source.rows, source.columns) {
    this->assign(source);
  }

  Basis basis() const {
    const int64_t parts = is_complex(kDTypeOf<T>) ? 2 : 1;
    return {reinterpret_cast<double*>(this->data), this->columns == 0 ? 0 : parts * this->rows};
  }

  // Divides by a power of two near the largest magnitude, so that squares stay in range. Returns
  // that divisor, or NaN if an element is not finite.
  double normalize() {
    const std::span<double> parts(basis().data, basis().length * this->columns);
    double largest = std::numeric_limits<double>::min();
    for (const double x : parts) {
      if (!std::isfinite(x)) return NAN;
      largest = std::max(largest, std::abs(x));
    }
    const int exponent = std::ilogb(largest);
    const double factor = std::ldexp(1.0, -exponent);
    for (double& x : parts) x *= factor;
    return std::ldexp(1.0, exponent);
  }

 private:
  Value memory_;
};

// The product of reflections I - tau v adjoint(v). Vector k lies in column k of a matrix, from row
// k + `offset` down, and starts with 1.
template <class T>
class Reflections {
 public:
  Reflections(const Matrix<T>& vectors, int64_t offset) : vectors_(vectors), offset_(offset) {}

  T* vector(int64_t k) const { return &vectors_.at(k + offset_, k); }
  int64_t length(int64_t k) const { return vectors_.rows - k - offset_; }
  T tau(int64_t k) const { return taus_[k]; }

  // Turns the next column into the vector of the reflection whose adjoint maps it to
  // (beta, 0, ..., 0). Returns beta.
  double add() {
    const int64_t k = std::ssize(taus_);
    T* v = vector(k);
    const T head = std::exchange(v[0], T(1));
    const double tail = std::real(inner_product(v + 1, v + 1, length(k) - 1));
    if (tail + std::imag(head) * std::imag(head) <= std::numeric_limits<double>::min()) {
      taus_.push_back(0);
      return std::real(head);
    }
    const double beta = std::sqrt(std::norm(head) + tail) * (std::real(head) >= 0 ? -1 : 1);
    const T factor = 1.0 / (head - beta);
    for (int64_t i = 1; i < length(k); ++i) v[i] *= factor;
    taus_.push_back((beta - head) / beta);
    return beta;
  }

  // As `add`, and applies that adjoint to the later columns too.
  double eliminate() {
    const int64_t k = std::ssize(taus_);
    const double beta = add();
    reflect(k, conjugate(taus_[k]), vectors_, k + 1);
    return beta;
  }

  // The first `columns` columns of the product.
  ColumnMatrix<T> product(int64_t columns) const {
    ColumnMatrix<T> q(vectors_.rows, columns);
    q.fill(1, 0);
    for (int64_t k = std::ssize(taus_) - 1; k >= 0; --k) reflect(k, taus_[k], q, k + offset_);
    return q;
  }

 private:
  void reflect(int64_t k, T tau, const Matrix<T>& target, int64_t first_column) const {
    if (tau == T(0) || first_column >= target.columns) return;
    const int64_t count = length(k);
    parallel_for(target.columns - first_column, 2.0 * count, [&](int64_t begin, int64_t end) {
      for (int64_t j = begin; j < end; ++j) {
        T* column = &target.at(k + offset_, first_column + j);
        add_multiple(column, -tau * inner_product(vector(k), column, count), vector(k), count);
      }
    });
  }

  Matrix<T> vectors_;
  int64_t offset_;
  std::vector<T> taus_;
};

// factor * a * v, where the columns of `a` are adjacent.
template <class T>
std::vector<T> combine_columns(const Matrix<T>& a, const T* v, T factor) {
  std::vector<T> sum(a.rows);
  for (int64_t j = 0; j < a.columns; ++j) {
    add_multiple(sum.data(), factor * v[j], a.data + j * a.column_stride, a.rows);
  }
  return sum;
}

// a -= x * adjoint(y).
template <class T>
void subtract_outer_product(const Matrix<T>& a, const T* x, const T* y) {
  for (int64_t j = 0; j < a.columns; ++j) {
    add_multiple(a.data + j * a.column_stride, -conjugate(y[j]), x, a.rows);
  }
}

// The indices of `values`, so that `direction` times them rises.
std::vector<int64_t> sorted_order(const std::vector<double>& values, double direction) {
  std::vector<int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
    return std::pair(direction * values[i], i) < std::pair(direction * values[j], j);
  });
  return order;
}

// Columns past those of `order` keep their places.
template <class T>
void copy_columns(const Matrix<T>& from, const std::vector<int64_t>& order, const Matrix<T>& to) {
  for (int64_t j = 0; j < to.columns; ++j) {
    const int64_t source = j < std::ssize(order) ? order[j] : j;
    to.block(0, j, to.rows, 1).assign(from.block(0, source, to.rows, 1));
  }
}

template <class T>
void factor_qr(const Matrix<T>& source, const Matrix<T>& q, const Matrix<T>& r) {
  ColumnMatrix<T> a(source);
  double scale = a.normalize();
  if (std::isnan(scale)) scale = 1;
  Reflections<T> reflections(a, 0);
  r.fill(0, 0);
  for (int64_t k = 0; k < std::min(a.rows, a.columns); ++k) {
    r.at(k, k) = reflections.eliminate() * scale;
    for (int64_t j = k + 1; j < a.columns; ++j) r.at(k, j) = a.at(k, j) * scale;
  }
  q.assign(reflections.product(q.columns));
}

// Returns whether it succeeded. `vectors` may have no columns.
template <class T>
bool factor_eig(const Matrix<T>& source, T* values, const Matrix<T>& vectors) {
  const int64_t n = source.rows;
  ColumnMatrix<T> a(source);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < j; ++i) a.at(i, j) = conjugate(a.at(j, i));
    a.at(j, j) = std::real(a.at(j, j));
  }
  const double scale = a.normalize();
  if (std::isnan(scale)) return false;

  std::vector<double> diagonal(n);
  std::vector<double> above(n - 1);
  Reflections<T> reflections(a, 1);
  for (int64_t k = 0; k + 1 < n; ++k) {
    above[k] = reflections.add();
    // Reflecting a Hermitian matrix on both sides changes it by a matrix of rank 2.
    const Matrix<T> rest = a.block(k + 1, k + 1, n - k - 1, n - k - 1);
    const T* v = reflections.vector(k);
    const T tau = reflections.tau(k);
    std::vector<T> w = combine_columns(rest, v, tau);
    add_multiple(w.data(), -0.5 * tau * inner_product(w.data(), v, rest.rows), v, rest.rows);
    subtract_outer_product(rest, v, w.data());
    subtract_outer_product(rest, w.data(), v);
  }
  for (int64_t k = 0; k < n; ++k) diagonal[k] = std::real(a.at(k, k));

  const ColumnMatrix<T> q = reflections.product(vectors.columns);
  if (!diagonalize_tridiagonal(diagonal, above, q.basis())) return false;
  const std::vector<int64_t> order = sorted_order(diagonal, 1);
  for (int64_t k = 0; k < n; ++k) values[k] = diagonal[order[k]] * scale;
  copy_columns<T>(q, order, vectors);
  return true;
}

// Returns whether it succeeded. `u` and `v` may have no columns.
template <class T>
bool factor_svd(const Matrix<T>& source, T* values, const Matrix<T>& u, const Matrix<T>& v) {
  if (source.rows < source.columns) return factor_svd(source.adjoint(), values, v, u);
  const int64_t n = source.columns;
  ColumnMatrix<T> a(source);
  const double scale = a.normalize();
  if (std::isnan(scale)) return false;

  std::vector<double> diagonal(n);
  std::vector<double> above(std::max<int64_t>(n - 1, 0));
  const ColumnMatrix<T> rows(n, n);
  Reflections<T> left(a, 0);
  Reflections<T> right(rows, 1);
  for (int64_t k = 0; k < n; ++k) {
    diagonal[k] = left.eliminate();
    if (k + 1 == n) break;
    const Matrix<T> rest = a.block(k + 1, k + 1, a.rows - k - 1, n - k - 1);
    rows.block(k + 1, k, rest.columns, 1).assign(a.block(k, k + 1, 1, rest.columns).adjoint());
    above[k] = right.add();
    const T* vector = right.vector(k);
    subtract_outer_product(rest, combine_columns(rest, vector, right.tau(k)).data(), vector);
  }

  const ColumnMatrix<T> q = left.product(u.columns);
  const ColumnMatrix<T> p = right.product(v.columns);
  if (!diagonalize_bidiagonal(diagonal, above, q.basis(), p.basis())) return false;
  const std::vector<int64_t> order = sorted_order(diagonal, -1);
  for (int64_t k = 0; k < n; ++k) values[k] = diagonal[order[k]] * scale;
  copy_columns<T>(q, order, u);
  copy_columns<T>(p, order, v);
  return true;
}

// Memory for the unitary factors, with `rows` rows, of the matrices of `a`.
Value unitary_factor(const Value& a, int64_t rows, Columns columns) {
  const int64_t width = columns == Columns::kFull ? rows : std::min(a.dim(-2), a.dim(-1));
  return {a.dtype(), batch_shape(a) + Shape{rows, columns == Columns::kNone ? 0 : width}};
}

Value finished_factor(const Value& factor, DType dtype, Columns columns) {
  return columns == Columns::kNone ? Value() : cast(factor, dtype);
}

}  // namespace

QrFactors qr(const Value& a, Columns columns) {
  const Value wide = widened(a);
  const Value q = unitary_factor(wide, a.dim(-2), columns);
  const Value r(wide.dtype(), batch_shape(a) + Shape{q.dim(-1), a.dim(-1)});
  dispatch(kWideTypes, wide.dtype(), [&]<class T>() {
    if (q.size() == 0) return;
    for_each_matrix(wide, [&](int64_t index) {
      factor_qr(matrix_at<T>(wide, index), matrix_at<T>(q, index), matrix_at<T>(r, index));
    });
  });
  return {cast(q, a.dtype()), cast(r, a.dtype())};
}

EigenFactors self_adjoint_eig(const Value& a, Columns columns) {
  const Value wide = widened(a);
  Value values(wide.dtype(), a.shape().slice(0, a.rank() - 1));
  const Value vectors = unitary_factor(wide, a.dim(-1), columns);
  dispatch(kWideTypes, wide.dtype(), [&]<class T>() {
    if (a.size() == 0) return;
    for_each_matrix(wide, [&](int64_t index) {
      T* own = values.mutable_data<T>() + index * a.dim(-1);
      if (factor_eig(matrix_at<T>(wide, index), own, matrix_at<T>(vectors, index))) return;
      throw invalid_argument(
          "found no eigenvalues for matrix {} of the input: check it for NaN and infinity", index);
    });
  });
  return {cast(values, a.dtype()), finished_factor(vectors, a.dtype(), columns)};
}

SvdFactors svd(const Value& a, Columns columns) {
  const Value wide = widened(a);
  const int64_t count = std::min(a.dim(-2), a.dim(-1));
  Value s(wide.dtype(), batch_shape(a) + Shape{count});
  const Value u = unitary_factor(wide, a.dim(-2), columns);
  const Value v = unitary_factor(wide, a.dim(-1), columns);
  dispatch(kWideTypes, wide.dtype(), [&]<class T>() {
    if (s.size() + u.size() + v.size() == 0) return;
    for_each_matrix(wide, [&](int64_t index) {
      T* own = s.mutable_data<T>() + index * count;
      const Matrix<T> left = matrix_at<T>(u, index);
      const Matrix<T> right = matrix_at<T>(v, index);
      if (factor_svd(matrix_at<T>(wide, index), own, left, right)) return;
      std::fill_n(own, count, T(NAN));
      left.fill(NAN, NAN);
      right.fill(NAN, NAN);
    });
  });
  return {cast(s, a.dtype()), finished_factor(u, a.dtype(), columns),
          finished_factor(v, a.dtype(), columns)};
}

}  // namespace brook::compute
