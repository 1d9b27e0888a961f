#pragma once

// What the ops on sparse tensors share. Most work out from the coordinates alone which value goes
// where, and leave the values, of any dtype, to the one gather and scatter.

#include <compare>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/op_def.h"

namespace brook::ops {

// A matrix of indices, with a row for each entry of a sparse tensor.
class Coordinates {
 public:
  using Row = std::span<const int64_t>;

  // Throws kInvalidArgument unless `indices` is a matrix.
  explicit Coordinates(const Value& indices);

  const Value& matrix() const { return matrix_; }
  int64_t count() const { return matrix_.dim(0); }
  int64_t rank() const { return matrix_.dim(1); }
  Row operator[](int64_t i) const {
    return matrix_.elements<int64_t>().subspan(i * rank(), rank());
  }

  // The entries' numbers in row-major order; equal ones keep theirs.
  std::vector<int64_t> sorted_order() const;
  // Throws kInvalidArgument if entry `i` is outside `shape`, which has this rank.
  void require_inside(int64_t i, const Shape& shape) const;
  // Each entry's place in a dense tensor of `shape`. Throws likewise.
  std::vector<int64_t> offsets_in(const Shape& shape) const;

 private:
  Value matrix_;  // Always int64.
};

std::strong_ordering compare(Coordinates::Row a, Coordinates::Row b);

// A sparse tensor's three inputs, checked against each other. The entries may be in any order, and
// outside the shape.
struct SparseInput {
  SparseInput(const Value& indices, const Value& values, const Value& dense_shape);
  // Inputs `first` and the two after it.
  SparseInput(const KernelContext& c, int first);

  Coordinates at;
  Value values;
  Shape shape;
};

// The given rows of `x`, which has rank 1 or more; zeros for compute::kNoRow.
Value take_rows(const Value& x, std::span<const int64_t> rows);

// Says that the three outputs are a sparse tensor of `rank`, which may be kUnknown.
void set_sparse_shape(ShapeContext& c, int64_t rank);
// The shape rule of an op whose outputs are a sparse tensor of the rank of input 0's entries.
void sparse_result_shape(ShapeContext& c);

// For the gradient of an op that only moves values: run it on `numbering`, which tells where each
// value went, and `route_back` sums the gradient into those places. Numbers start at 1, so that a
// zero stands for no value.
Tensor numbering(const Tensor& shape);
Tensor route_back(const Tensor& gradient, const Tensor& numbers, const Tensor& shape);

}  // namespace brook::ops
