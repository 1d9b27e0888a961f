#pragma once

// Arithmetic on sizes that may be kUnknown. With it, one function both checks a kernel's inputs and
// serves as the op's shape rule.

#include <cstdint>

#include "core/shapes.h"

namespace brook::ops {

constexpr bool dims_agree(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }

inline int64_t add_dims(int64_t a, int64_t b) {
  return a == kUnknown || b == kUnknown ? kUnknown : checked_add(a, b);
}

inline int64_t multiply_dims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  return a == kUnknown || b == kUnknown ? kUnknown : checked_multiply(a, b);
}

// `b` must be known and positive.
constexpr bool is_divisible(int64_t a, int64_t b) { return a == kUnknown || a % b == 0; }
constexpr int64_t divide_dims(int64_t a, int64_t b) { return a == kUnknown ? kUnknown : a / b; }

// Whether `from` broadcasts to exactly `to`. Both must be fully known.
inline bool broadcasts_to(const Shape& from, const Shape& to) {
  const int added = to.rank() - from.rank();
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (added < 0 || (from[axis] != 1 && from[axis] != to[added + axis])) return false;
  }
  return true;
}

}  // namespace brook::ops
