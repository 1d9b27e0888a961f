#include "core/shapes.h"

#include <algorithm>

#include "core/errors.h"

namespace brook {

int64_t Shape::num_elements() const {
  // Zeros are skipped, so that the product of any of the axes of an empty tensor fits too.
  int64_t count = 1;
  bool is_empty = false;
  for (const int64_t size : *this) {
    if (size < 0) throw invalid_argument("shape {} has a negative size", *this);
    if (size == 0) {
      is_empty = true;
    } else if (__builtin_mul_overflow(count, size, &count)) {
      throw invalid_argument("shape {} has more than 2^63 elements", *this);
    }
  }
  return is_empty ? 0 : count;
}

Shape Shape::slice(int begin, int end) const {
  begin = std::clamp(begin, 0, rank());
  return Shape(std::span<const int64_t>(data() + begin, data() + std::clamp(end, begin, rank())));
}

std::string Shape::to_string() const { return format("{}", std::span<const int64_t>(*this)); }

Shape operator+(const Shape& a, const Shape& b) {
  Shape joined = a;
  joined.append(b);
  return joined;
}

Dims dense_strides(const Shape& shape) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int i = shape.rank() - 1; i >= 0; --i) {
    strides[i] = stride;
    stride = checked_multiply(stride, shape[i]);
  }
  return strides;
}

int64_t product(const Shape& shape, int begin, int end) {
  int64_t result = 1;
  for (int i = begin; i < end; ++i) result = checked_multiply(result, shape[i]);
  return result;
}

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw invalid_argument("axis {} is out of range: it must be in [{}, {})", axis, -rank, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const bool a_is_longer = a.rank() >= b.rank();
  Shape result = a_is_longer ? a : b;
  const Shape& shorter = a_is_longer ? b : a;
  int64_t* aligned = result.data() + (result.rank() - shorter.rank());
  for (int i = 0; i < shorter.rank(); ++i) {
    if (aligned[i] == 1) {
      aligned[i] = shorter[i];
    } else if (shorter[i] != 1 && shorter[i] != aligned[i]) {
      throw invalid_argument("shapes {} and {} cannot be broadcast together", a, b);
    }
  }
  return result;
}

PartialShape broadcast_shapes(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return PartialShape::unknown();
  Shape result(std::max(a.rank(), b.rank()), 1);
  for (int back = 1; back <= result.rank(); ++back) {
    const int64_t x = back <= a.rank() ? a.dim(-back) : 1;
    const int64_t y = back <= b.rank() ? b.dim(-back) : 1;
    if (x != 1 && y != 1 && x != y && x != kUnknown && y != kUnknown) {
      throw invalid_argument("shapes {} and {} cannot be broadcast together", a, b);
    }
    result[result.rank() - back] = x == 1 ? y : y == 1 ? x : std::max(x, y);
  }
  return result;
}

Dims broadcast_strides(const Shape& from, const Shape& to) {
  Dims strides(to.rank(), 0);
  int64_t stride = 1;
  for (int back = 1; back <= from.rank(); ++back) {
    const int64_t size = from[from.rank() - back];
    if (size != 1) strides[to.rank() - back] = stride;
    stride *= size;
  }
  return strides;
}

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw invalid_argument("{} + {} overflows 64 bits", a, b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result))
    throw invalid_argument("{} * {} overflows 64 bits", a, b);
  return result;
}

int64_t merge_dims(int64_t a, int64_t b) {
  if (a != b && a != kUnknown && b != kUnknown) {
    throw invalid_argument("two sizes must be equal, but are {} and {}", a, b);
  }
  return a == kUnknown ? b : a;
}

}  // namespace brook
