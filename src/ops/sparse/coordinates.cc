#include "ops/sparse/coordinates.h"

#include <numeric>

#include "compute/cast.h"
#include "compute/rows.h"
#include "ops/op.h"
#include "ops/room.h"

namespace brook::ops {

Coordinates::Coordinates(const Value& indices) : matrix_(compute::cast(indices, DType::kInt64)) {
  require_rank(indices, 2, "a sparse tensor's indices");
  if (rank() == 0) expect_items<int64_t>(count());
}

std::vector<int64_t> Coordinates::sorted_order() const {
  std::vector<int64_t> order(count());
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](int64_t a, int64_t b) {
    return std::is_lt(compare((*this)[a], (*this)[b]));
  };
  if (!std::ranges::is_sorted(order, is_before)) std::ranges::stable_sort(order, is_before);
  return order;
}

void Coordinates::require_inside(int64_t i, const Shape& shape) const {
  const auto is_inside = [](int64_t index, int64_t size) { return index >= 0 && index < size; };
  if (std::ranges::equal((*this)[i], shape, is_inside)) return;
  throw invalid_argument("indices[{}] = {} is out of the bounds of shape {}", i, (*this)[i], shape);
}

std::vector<int64_t> Coordinates::offsets_in(const Shape& shape) const {
  std::vector<int64_t> offsets(count());
  for (int64_t i = 0; i < count(); ++i) {
    require_inside(i, shape);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      offsets[i] = checked_add(checked_multiply(offsets[i], shape[axis]), (*this)[i][axis]);
    }
  }
  return offsets;
}

std::strong_ordering compare(Coordinates::Row a, Coordinates::Row b) {
  return std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
}

SparseInput::SparseInput(const Value& indices, const Value& values, const Value& dense_shape)
    : at(indices), values(values), shape(shape_vector(dense_shape, "a sparse tensor's shape")) {
  if (values.shape() != Shape{at.count()} || dense_shape.shape() != Shape{at.rank()}) {
    throw invalid_argument(
        "a sparse tensor's indices, values and shape must have shapes [n,rank], [n] and [rank], "
        "got {}, {} and {}",
        indices.shape(), values.shape(), dense_shape.shape());
  }
}

SparseInput::SparseInput(const KernelContext& c, int first)
    : SparseInput(c.input(first), c.input(first + 1), c.input(first + 2)) {}

Value take_rows(const Value& x, std::span<const int64_t> rows) {
  const Shape row = x.shape().slice(1, x.rank());
  Value out(x.dtype(), Shape{std::ssize(rows)} + row);
  if (out.size() > 0)
    compute::gather_rows(out, x, rows, {.source_rows = x.dim(0), .width = row.num_elements()});
  return out;
}

void set_sparse_shape(ShapeContext& c, int64_t rank) {
  c.set_output(0, {kUnknown, rank});
  c.set_output(1, {kUnknown});
  c.set_output(2, {rank});
}

void sparse_result_shape(ShapeContext& c) { set_sparse_shape(c, c.input(0).with_rank(2).dim(1)); }

Tensor numbering(const Tensor& shape) { return reshape(range(reduce_prod(shape)) + 1, shape); }

Tensor route_back(const Tensor& gradient, const Tensor& numbers, const Tensor& shape) {
  return reshape(unsorted_segment_sum(gradient, numbers - 1, reduce_prod(shape)), shape);
}

}  // namespace brook::ops
