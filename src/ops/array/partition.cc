// Ops that deal the rows of a tensor out to several, and that put such rows together again.

#include "compute/rows.h"
#include "ops/array/families.h"
#include "ops/array/indexing.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// The axes of `data` after those of `indices`, with which it must start.
PartialShape row_shape(const PartialShape& data, const PartialShape& indices) {
  if (!data.has_rank() || !indices.has_rank()) return PartialShape::unknown();
  if (!data.slice(0, indices.rank()).is_compatible_with(indices)) {
    throw invalid_argument("the shape of data, {}, must start with that of its indices, {}", data,
                           indices);
  }
  return data.slice(indices.rank());
}

void partition_shape(ShapeContext& c) {
  const PartialShape shape = PartialShape{kUnknown} + row_shape(c.input(0), c.input(1));
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shape);
}

void partition_kernel(KernelContext& c) {
  const Value& data = c.input(0);
  const Shape row = row_shape(data.shape(), c.input(1).shape()).dims();
  const Value partitions = checked_rows(c.input(1), c.num_outputs(), "partitions");
  std::vector<std::vector<int64_t>> members(c.num_outputs());
  for (int64_t i = 0; i < partitions.size(); ++i)
    members[partitions.data<int64_t>()[i]].push_back(i);
  for (int i = 0; i < c.num_outputs(); ++i) {
    compute::gather_rows(c.allocate_output(i, Shape{std::ssize(members[i])} + row), data,
                         members[i], {.width = row.num_elements()});
  }
}

// Deals out the rows' numbers in the same way, to learn where each row came from.
Gradients partition_gradient(const GradientContext& c) {
  const Tensor partitions = reshape(c.input(1), {-1});
  Operands inputs = apply_op("DynamicPartition", {range(size_of(partitions)), partitions},
                             c.attrs().only({"num_partitions"}));
  for (int i = 0; i < c.num_outputs(); ++i) inputs.push_back(c.output_gradient(i));
  return {reshape(op("DynamicStitch", inputs, {{"N", c.num_outputs()}}), c.input_shape(0))};
}

int64_t rows_needed(const Value& indices) {
  int64_t count = 0;
  for (const int64_t index : indices.elements<int32_t>()) count = std::max(count, index + 1);
  return count;
}

void stitch_shape(ShapeContext& c) {
  const int parts = c.num_inputs() / 2;
  PartialShape row = PartialShape::unknown();
  int64_t rows = 0;
  for (int i = 0; i < parts; ++i) {
    row = row.merged_with(row_shape(c.input(parts + i), c.input(i)));
    const auto indices = c.constant(i);
    rows = indices && rows != kUnknown ? std::max(rows, rows_needed(*indices)) : kUnknown;
  }
  c.set_output(0, PartialShape{rows} + row);
}

// Later rows replace earlier ones, and a row that no index names is zero.
void stitch_kernel(KernelContext& c) {
  const int parts = c.num_inputs() / 2;
  PartialShape row = PartialShape::unknown();
  int64_t rows = 0;
  for (int i = 0; i < parts; ++i) {
    row = row.merged_with(row_shape(c.input(parts + i).shape(), c.input(i).shape()));
    rows = std::max(rows, rows_needed(c.input(i)));
  }
  Value result = Value::zeros(c.output_dtype(0), Shape{rows} + row.dims());
  for (int i = 0; i < parts; ++i) {
    scatter_along(compute::Combine::kAssign, result, c.input(i), c.input(parts + i));
  }
  c.set_output(0, std::move(result));
}

// As in TensorFlow, a row that a later one replaced gets the gradient too.
Gradients stitch_gradient(const GradientContext& c) {
  const int parts = c.num_inputs() / 2;
  const Tensor dy = c.output_gradient(0);
  Gradients result(c.num_inputs());
  for (int i = 0; i < parts; ++i) {
    if (c.needs(parts + i)) result[parts + i] = gather(dy, c.input(i));
  }
  return result;
}

}  // namespace

void register_partition_ops(OpRegistry& registry) {
  registry.add("DynamicPartition")
      .input("data: T")
      .input("partitions: int32")
      .output("outputs: num_partitions * T")
      .attr("num_partitions: int >= 1")
      .attr("T: type")
      .shape(partition_shape)
      .kernel(partition_kernel)
      .gradient(partition_gradient, {.inputs = {1}});
  for (const std::string_view name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    registry.add(name)
        .input("indices: N * int32")
        .input("data: N * T")
        .output("merged: T")
        .attr("N: int >= 1")
        .attr("T: type")
        .shape(stitch_shape)
        .kernel(stitch_kernel)
        .gradient(stitch_gradient, {.inputs = IndexSet::all()});
  }
}

}  // namespace brook::ops
