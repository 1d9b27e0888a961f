#include "compute/scan.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "compute/cast.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

// Up to kWidth neighbouring lines along the axis, which are walked together.
struct Lines {
  static constexpr int64_t kWidth = 64;

  int64_t first_line;  // Counted in the tensor without the axis.
  int64_t first_element;
  int64_t width;
  int64_t length;
  int64_t stride;
};

// `x` must not be empty.
void for_each_lines(const Value& x, int axis, FunctionRef<void(const Lines&)> body) {
  const int64_t length = x.dim(axis);
  const int64_t inner = product(x.shape(), axis + 1, x.rank());
  const int64_t groups = ceil_div(inner, Lines::kWidth);
  const auto cycles = static_cast<double>(2 * length * std::min(inner, Lines::kWidth));
  parallel_for(product(x.shape(), 0, axis) * groups, cycles, [&](int64_t begin, int64_t end) {
    int64_t outer = begin / groups;
    int64_t column = begin % groups * Lines::kWidth;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t width = std::min(Lines::kWidth, inner - column);
      body({outer * inner + column, outer * length * inner + column, width, length, inner});
      column += width;
      if (column == inner) {
        column = 0;
        ++outer;
      }
    }
  });
}

// `Total` is `T`, or for integers a type whose arithmetic wraps around.
template <class T, class Total, class Step>
void scan_with(const Value& x, Value& out, int axis, ScanOrder order, Total start, Step step) {
  for_each_lines(x, axis, [&](const Lines& lines) {
    const int64_t stride = order.reverse ? -lines.stride : lines.stride;
    int64_t at = lines.first_element + (order.reverse ? (lines.length - 1) * lines.stride : 0);
    const T* from = x.data<T>();
    T* to = out.mutable_data<T>();
    const auto advance = [&, exclusive = order.exclusive](Total& total, int64_t index) {
      const Total before = total;
      total = step(total, static_cast<Total>(from[index]));
      to[index] = static_cast<T>(exclusive ? before : total);
    };
    if (lines.width == 1) {
      Total total = start;
      for (int64_t i = 0; i < lines.length; ++i, at += stride) advance(total, at);
      return;
    }
    Total totals[Lines::kWidth];
    std::fill_n(totals, lines.width, start);
    for (int64_t i = 0; i < lines.length; ++i, at += stride) {
      for (int64_t j = 0; j < lines.width; ++j) advance(totals[j], at + j);
    }
  });
}

template <class T>
T log_add_exp(T a, T b) {
  if (a == b) return a + std::log(T(2));  // Equal infinities have no difference.
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class T>
void scan_elements(Scan kind, const Value& x, Value& out, int axis, ScanOrder order) {
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (kind == Scan::kSum) return scan_with<T>(x, out, axis, order, Total(0), std::plus<>());
  if (kind == Scan::kProduct)
    return scan_with<T>(x, out, axis, order, Total(1), std::multiplies<>());
  if constexpr (std::is_floating_point_v<T>) {
    scan_with<T>(x, out, axis, order, -std::numeric_limits<T>::infinity(), log_add_exp<T>);
  } else {
    throw_unsupported_dtype(x.dtype());
  }
}

template <class T, class Better>
void find_extremes(const Value& x, Value& out, int axis, T worst, Better better) {
  for_each_lines(x, axis, [&](const Lines& lines) {
    for (int64_t j = 0; j < lines.width; ++j) {
      const T* line = x.data<T>() + lines.first_element + j;
      T best = worst;
      int64_t place = 0;
      for (int64_t i = 0; i < lines.length; ++i) {
        if (better(line[i * lines.stride], best)) {
          best = line[i * lines.stride];
          place = i;
        }
      }
      out.mutable_data<int64_t>()[lines.first_line + j] = place;
    }
  });
}

}  // namespace

Value scan(Scan kind, const Value& x, int axis, ScanOrder order) {
  if (x.size() == 0) return x;
  if (is_half(x.dtype())) return cast(scan(kind, cast(x, DType::kFloat32), axis, order), x.dtype());
  Value out(x.dtype(), x.shape());
  dispatch(kFloatTypes | kIntegerTypes | kComplexTypes, x.dtype(), [&]<class T>() {
    if constexpr (std::is_integral_v<T>) {
      scan_elements<std::make_unsigned_t<T>>(kind, x, out, axis, order);
    } else {
      scan_elements<T>(kind, x, out, axis, order);
    }
  });
  return out;
}

Value index_of_extreme(Extreme extreme, const Value& x, int axis) {
  if (is_half(x.dtype())) return index_of_extreme(extreme, cast(x, DType::kFloat32), axis);
  Shape shape = x.shape();
  shape.erase(axis);
  Value out(DType::kInt64, shape);
  if (out.size() == 0) return out;
  const DType dtype = x.dtype() == DType::kBool ? DType::kUInt8 : x.dtype();
  dispatch(kFloatTypes | kIntegerTypes, dtype, [&]<class T>() {
    using Limits = std::numeric_limits<T>;
    if (extreme == Extreme::kLargest) {
      find_extremes<T>(x, out, axis, Limits::has_infinity ? -Limits::infinity() : Limits::lowest(),
                       std::greater<>());
    } else {
      find_extremes<T>(x, out, axis, Limits::has_infinity ? Limits::infinity() : Limits::max(),
                       std::less<>());
    }
  });
  return out;
}

}  // namespace brook::compute
