#pragma once

#include <cstdint>

#include "brook/raw_op.h"
#include "core/value.h"

namespace brook::ops {

// A range of the diagonals of a batch of matrices, and their packed form: a row for each diagonal,
// the highest first, each as long as the longest. A single diagonal has no axis for the rows.
//
// Sizes in the shapes may be kUnknown. The shape methods throw kInvalidArgument.
class Band {
 public:
  // From an op's input `k`, or the main diagonal if that is undefined, and its attr `align`.
  Band(const Value& k, const Attrs& attrs);

  Shape packed_shape(const Shape& matrices) const;
  // `rows` and `columns` may be -1, for the least that will do.
  Shape matrices_shape(const Shape& packed, int64_t rows, int64_t columns) const;

  // The shapes must belong together. Elements outside the diagonals are left as they are.
  void pack(Value& packed, const Value& matrices) const;
  void unpack(Value& matrices, const Value& packed) const;

 private:
  template <class Copy>
  void for_each_diagonal(const Value& matrices, const Value& packed, const Copy& copy) const;
  int64_t count() const { return upper_ - lower_ + 1; }

  int64_t lower_ = 0;
  int64_t upper_ = 0;
  // Whether a short diagonal above, or below, the main one sits at the end of its packed row.
  bool is_upper_flush_right_ = false;
  bool is_lower_flush_right_ = false;
};

}  // namespace brook::ops
