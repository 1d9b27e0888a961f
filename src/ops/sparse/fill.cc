// Ops that put a default value where a sparse tensor has none.

#include <utility>

#include "compute/region.h"
#include "compute/rows.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"

namespace brook::ops {
namespace {

using compute::Combine;

// A tensor of `shape` with `values` at the flat `offsets`, and `fallback` elsewhere.
Value spread(const Value& values, std::span<const int64_t> offsets, const Shape& shape,
             const Value& fallback) {
  require_rank(fallback, 0, "default_value");
  Value out(values.dtype(), shape);
  compute::fill_all(out, fallback);
  compute::scatter_rows(Combine::kAssign, out, values, offsets, 1);
  return out;
}

void to_dense_kernel(KernelContext& c) {
  const Value& indices = c.input(0);
  const Value& values = c.input(2);
  const Coordinates at(indices.rank() < 2 ? indices.reshaped({indices.size(), 1}) : indices);
  if (c.input(1).shape() != Shape{at.rank()}) {
    throw invalid_argument("output_shape must be a vector of {} sizes, got {}", at.rank(),
                           c.input(1));
  }
  if (values.rank() > 0 && values.shape() != Shape{at.count()}) {
    throw invalid_argument("sparse_values must have shape [] or [{}], got {}", at.count(),
                           values.shape());
  }
  const Shape shape = shape_vector(c.input(1), "output_shape");
  const std::vector<int64_t> offsets = at.offsets_in(shape);
  if (c.attrs()["validate_indices"].as_bool()) {
    for (int64_t i = 1; i < at.count(); ++i) {
      if (offsets[i - 1] < offsets[i]) continue;
      throw invalid_argument(
          "indices[{}] = {} is {}", i, at[i],
          offsets[i - 1] == offsets[i] ? "repeated" : "out of order; SparseReorder sorts them");
    }
  }
  c.set_output(0, spread(values, offsets, shape, c.input(3)));
}

Gradients to_dense_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor shape = c.input_shape(2);
  const Tensor numbers = op("SparseToDense", {c.input(0), c.input(1), numbering(shape), tensor(0)},
                            {{"validate_indices", false}});
  return {{}, {}, route_back(dy, numbers, shape), reduce_sum(where(equal(numbers, 0), dy, 0))};
}

void fill_rows_shape(ShapeContext& c) {
  const PartialShape indices = c.input(0).with_rank(2);
  const PartialShape dense = c.input_as_shape(2);
  c.set_output(0, {kUnknown, indices.dim(1)});
  c.set_output(1, {kUnknown});
  c.set_output(2, {dense.rank() > 0 ? dense.dim(0) : kUnknown});
  c.set_output(3, {indices.dim(0)});
}

// A counting sort by row, which leaves one place for each empty row.
void fill_rows_kernel(KernelContext& c) {
  const SparseInput x(c, 0);
  if (x.shape.rank() == 0) throw invalid_argument("dense_shape must not be empty");
  const int64_t rows = x.shape[0];
  const int64_t rank = x.at.rank();
  bool* const is_empty = c.allocate_output(2, {rows}).mutable_data<bool>();
  Value counters = Value::zeros(DType::kInt64, {rows});
  auto* const next = counters.mutable_data<int64_t>();
  for (int64_t i = 0; i < x.at.count(); ++i) {
    const int64_t row = x.at[i][0];
    if (row < 0 || row >= rows)
      throw invalid_argument("indices[{}] = {} is out of the bounds of shape {}", i, x.at[i],
                             x.shape);
    ++next[row];
  }
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    is_empty[row] = next[row] == 0;
    total += std::max<int64_t>(std::exchange(next[row], total), 1);
  }
  Value indices = Value::zeros(DType::kInt64, {total, rank});
  for (int64_t row = 0; row < rows; ++row) indices.mutable_data<int64_t>()[next[row] * rank] = row;
  const std::span<int64_t> places =
      c.allocate_output(3, {x.at.count()}).mutable_elements<int64_t>();
  for (int64_t i = 0; i < x.at.count(); ++i) {
    places[i] = next[x.at[i][0]]++;
    std::ranges::copy(x.at[i], indices.mutable_data<int64_t>() + places[i] * rank);
  }
  c.set_output(0, std::move(indices));
  c.set_output(1, spread(x.values, places, {total}, c.input(3)));
}

Gradients fill_rows_gradient(const GradientContext& c) {
  const std::vector<Tensor> parts =
      apply_op("SparseFillEmptyRowsGrad", {c.output(3), c.output_gradient(1)});
  return {{}, parts[0], {}, parts[1]};
}

void fill_rows_grad_shape(ShapeContext& c) {
  c.set_output(0, c.input(0).with_rank(1));
  c.set_output(1, {});
}

void fill_rows_grad_kernel(KernelContext& c) {
  const Value& gradient = c.input(1);
  require_rank(c.input(0), 1, "reverse_index_map");
  require_rank(gradient, 1, "grad_values");
  const auto places = c.input(0).elements<int64_t>();
  std::vector<int64_t> filled(gradient.size(), 0);
  for (const int64_t place : places) {
    if (place < 0 || place >= gradient.size()) {
      throw invalid_argument("reverse_index_map holds {}, which is not in [0, {})", place,
                             gradient.size());
    }
    filled[place] = compute::kNoRow;
  }
  Value sum = Value::zeros(gradient.dtype(), {});
  compute::scatter_rows(Combine::kAdd, sum, gradient, filled, 1);
  c.set_output(0, take_rows(gradient, places));
  c.set_output(1, std::move(sum));
}

Gradients fill_rows_grad_gradient(const GradientContext& c) {
  return {{},
          tensor_scatter_nd_update(fill(c.input_shape(1), c.output_gradient(1)),
                                   expand_dims(c.input(0), 1), c.output_gradient(0))};
}

}  // namespace

void register_sparse_fill_ops(OpRegistry& registry) {
  registry.add("SparseToDense")
      .input("sparse_indices: Tindices")
      .input("output_shape: Tindices")
      .input("sparse_values: T")
      .input("default_value: T")
      .output("dense: T")
      .attr("validate_indices: bool = true")
      .attr("T: type")
      .attr("Tindices: {int32, int64}")
      .shape([](ShapeContext& c) { c.set_output(0, c.input_as_shape(1)); })
      .kernel(to_dense_kernel)
      .gradient(to_dense_gradient, {.inputs = {0, 1}});
  registry.add("SparseFillEmptyRows")
      .input("indices: int64")
      .input("values: T")
      .input("dense_shape: int64")
      .input("default_value: T")
      .output("output_indices: int64")
      .output("output_values: T")
      .output("empty_row_indicator: bool")
      .output("reverse_index_map: int64")
      .attr("T: type")
      .shape(fill_rows_shape)
      .kernel(fill_rows_kernel)
      .gradient(fill_rows_gradient, {.outputs = {3}});
  registry.add("SparseFillEmptyRowsGrad")
      .input("reverse_index_map: int64")
      .input("grad_values: T")
      .output("d_values: T")
      .output("d_default_value: T")
      .attr("T: type")
      .shape(fill_rows_grad_shape)
      .kernel(fill_rows_grad_kernel)
      .gradient(fill_rows_grad_gradient, {.inputs = {0}});
}

}  // namespace brook::ops
