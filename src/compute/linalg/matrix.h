#pragma once

// What the factorizations share. `T` is double or Complex128.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>

#include "compute/cast.h"
#include "core/function_ref.h"
#include "core/parallel.h"
#include "core/value.h"

namespace brook::compute {

inline constexpr Types<double, Complex128> kWideTypes;

inline double conjugate(double x) { return x; }
inline Complex128 conjugate(Complex128 x) { return std::conj(x); }

// Skips the recovery of infinities that `*` attempts, which keeps loops from being vectorized.
inline double times(double a, double b) { return a * b; }
inline Complex128 times(Complex128 a, Complex128 b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// y += factor * x.
template <class T>
void add_multiple(T* __restrict y, T factor, const T* __restrict x, int64_t count) {
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int j = 0; j < 4; ++j) y[i + j] += times(factor, x[i + j]);
  }
  for (; i < count; ++i) y[i] += times(factor, x[i]);
}

// The sum of conjugate(x) * y.
template <class T>
T inner_product(const T* x, const T* y, int64_t count) {
  T sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) sums[j] += times(conjugate(x[i + j]), y[i + j]);
  }
  for (; i < count; ++i) sums[0] += times(conjugate(x[i]), y[i]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// A view of a matrix.
template <class T>
struct Matrix {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride = columns;
  int64_t column_stride = 1;
  bool is_conjugated = false;

  // The element as it is stored, and as the view reads it.
  T& at(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  T operator()(int64_t row, int64_t column) const {
    return is_conjugated ? conjugate(at(row, column)) : at(row, column);
  }

  Matrix block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {data + row * row_stride + column * column_stride,
            height,
            width,
            row_stride,
            column_stride,
            is_conjugated};
  }
  Matrix row_range(int64_t row, int64_t height) const { return block(row, 0, height, columns); }
  Matrix adjoint() const {
    return {data, columns, rows, column_stride, row_stride, !is_conjugated};
  }

  void assign(const Matrix& other) const {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) at(i, j) = other(i, j);
    }
  }
  void fill(T diagonal, T elsewhere) const {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) at(i, j) = i == j ? diagonal : elsewhere;
    }
  }
};

// Matrix `index` of a batch. Write to it only if the batch is unique.
template <class T>
Matrix<T> matrix_at(const Value& batch, int64_t index) {
  const int64_t rows = batch.dim(-2);
  const int64_t columns = batch.dim(-1);
  return {const_cast<T*>(batch.data<T>()) + index * rows * columns, rows, columns};
}

inline Shape batch_shape(const Value& a) { return a.shape().slice(0, a.rank() - 2); }

// `x` in double precision.
inline Value widened(const Value& x) {
  return cast(x, is_complex(x.dtype()) ? DType::kComplex128 : DType::kFloat64);
}

// The same, in memory that nothing else reads.
inline Value widened_copy(const Value& x) {
  Value wide = widened(x);
  wide.make_unique();
  return wide;
}

// Calls `body(index)` for each matrix of a batch, in parallel.
inline void for_each_matrix(const Value& batch, FunctionRef<void(int64_t)> body) {
  const auto rows = static_cast<double>(batch.dim(-2));
  const auto columns = static_cast<double>(batch.dim(-1));
  const int64_t count = batch_shape(batch).num_elements();
  if (count == 1) return body(0);  // Leaves the threads to its matrix products.
  parallel_for(count, 100 + rows * columns * (8 + std::min(rows, columns)),
               [&](int64_t begin, int64_t end) {
                 for (int64_t index = begin; index < end; ++index) body(index);
               });
}

}  // namespace brook::compute
