// The softmax over the last axis of a sparse tensor. Only its entries count, not the zeros between
// them.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "compute/cast.h"
#include "core/shapes.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"

namespace brook::ops {
namespace {

void softmax_shape(ShapeContext& c) {
  c.set_output(0, {merge_dims(c.input(0).with_rank(2).dim(0), c.input(1).with_rank(1).dim(0))});
}

void normalize(std::span<const int64_t> row, double* values) {
  double largest = values[row[0]];
  for (const int64_t i : row) largest = std::max(largest, values[i]);
  double total = 0;
  for (const int64_t i : row) total += values[i] = std::exp(values[i] - largest);
  for (const int64_t i : row) values[i] /= total;
}

void softmax_kernel(KernelContext& c) {
  const SparseInput x(c, 0);
  if (x.shape.rank() < 2) {
    throw invalid_argument("the sparse tensor must have rank 2 or more, got shape {}", x.shape);
  }
  Value values = compute::cast(x.values, DType::kFloat64);
  values.make_unique();
  const auto row_of = [&](int64_t i) { return x.at[i].first(x.at.rank() - 1); };
  const std::vector<int64_t> order = x.at.sorted_order();
  for (auto first = order.begin(); first != order.end();) {
    const auto last = std::find_if(first, order.end(), [&](int64_t i) {
      return std::is_neq(compare(row_of(i), row_of(*first)));
    });
    normalize({first, last}, values.mutable_data<double>());
    first = last;
  }
  c.set_output(0, compute::cast(values, x.values.dtype()));
}

Gradients softmax_gradient(const GradientContext& c) {
  const Tensor y = c.output(0);
  const Tensor dy = c.output_gradient(0);
  const Tensor sums = op("SparseReduceSum", {c.input(0), dy * y, c.input(2), -1});
  const Tensor rows = subscript(c.input(0), {Subscript::all(), {0, -1}});
  return {{}, (dy - gather_nd(sums, rows)) * y};
}

}  // namespace

void register_sparse_softmax_ops(OpRegistry& registry) {
  registry.add("SparseSoftmax")
      .input("sp_indices: int64")
      .input("sp_values: T")
      .input("sp_shape: int64")
      .output("output: T")
      .attr("T: {half, float, double}")
      .shape(softmax_shape)
      .kernel(softmax_kernel)
      .gradient(softmax_gradient, {.inputs = {0, 2}, .outputs = {0}});
}

}  // namespace brook::ops
