// Ops that reduce a sparse tensor over some axes. Only its entries count, not the zeros between
// them.

#include "compute/cast.h"
#include "compute/rows.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"

namespace brook::ops {
namespace {

using compute::Combine;

// The axes of the result, as axes of the input; a reduced one that is kept is -1.
Dims result_axes(int rank, const Value& reduced, const Attrs& attrs) {
  Dims all;
  for (int axis = 0; axis < rank; ++axis) all.push_back(axis);
  for (const int64_t axis : int_vector(reduced, "reduction_axes"))
    all[normalize_axis(axis, rank)] = -1;
  Dims axes;
  for (const int64_t axis : all) {
    if (axis >= 0 || attrs["keep_dims"].as_bool()) axes.push_back(axis);
  }
  return axes;
}

Shape projected(std::span<const int64_t> items, const Dims& axes, int64_t reduced) {
  Shape out;
  for (const int64_t axis : axes) out.push_back(axis < 0 ? reduced : items[axis]);
  return out;
}

struct Reduced {
  Value indices;  // Sorted, and each once.
  Value values;
  Shape shape;
};

Reduced reduce(const KernelContext& c, Combine combine) {
  const SparseInput x(c, 0);
  const Dims axes = result_axes(x.shape.rank(), c.input(3), c.attrs());
  Value targets(DType::kInt64, {x.at.count(), axes.size()});
  for (int64_t i = 0; i < x.at.count(); ++i) {
    std::ranges::copy(projected(x.at[i], axes, 0),
                      targets.mutable_data<int64_t>() + i * axes.size());
  }
  const Coordinates at(targets);
  // The first entry of each group starts its result, and the others are combined into it.
  std::vector<int64_t> firsts;
  std::vector<int64_t> groups(at.count(), compute::kNoRow);
  for (const int64_t i : at.sorted_order()) {
    if (firsts.empty() || std::is_neq(compare(at[i], at[firsts.back()]))) {
      firsts.push_back(i);
    } else {
      groups[i] = std::ssize(firsts) - 1;
    }
  }
  const Value terms = compute::cast(x.values, arithmetic_dtype(x.values.dtype()));
  Value values = take_rows(terms, firsts);
  compute::scatter_rows(combine, values, terms, groups, 1);
  return {take_rows(targets, firsts), compute::cast(values, x.values.dtype()),
          projected(x.shape, axes, 1)};
}

void dense_shape(ShapeContext& c) {
  const PartialShape shape = c.input_as_shape(2);
  const auto axes = c.constant(3);
  if (!axes || !shape.has_rank()) return;
  c.set_output(0, projected(shape.dims(), result_axes(shape.rank(), *axes, c.attrs()), 1));
}

template <Combine kCombine>
void dense_kernel(KernelContext& c) {
  const Reduced result = reduce(c, kCombine);
  Value out = Value::zeros(result.values.dtype(), result.shape);
  compute::scatter_rows(Combine::kAssign, out, result.values,
                        Coordinates(result.indices).offsets_in(result.shape), 1);
  c.set_output(0, std::move(out));
}

template <Combine kCombine>
void sparse_kernel(KernelContext& c) {
  const Reduced result = reduce(c, kCombine);
  c.set_output(0, result.indices);
  c.set_output(1, result.values);
  c.set_output(2, Value::integers(DType::kInt64, result.shape));
}

Gradients sum_gradient(const GradientContext& c) {
  const Tensor shape = c.input(2);
  const Tensor rank = size_of(shape);
  const Tensor axes = reshape(floormod(c.input(3), rank), {-1});
  const Tensor is_reduced = reduce_any(equal(expand_dims(range(rank), 1), axes), 1);
  const Tensor dy = reshape(c.output_gradient(0), where(is_reduced, 1, shape));
  return {{}, gather_nd(dy, where(is_reduced, 0, c.input(0)))};
}

OpBuilder add_reduction(OpRegistry& registry, std::string_view name, Combine combine) {
  return registry.add(name)
      .input("input_indices: int64")
      .input("input_values: T")
      .input("input_shape: int64")
      .input("reduction_axes: int32")
      .attr("keep_dims: bool = false")
      .attr(combine == Combine::kAdd ? "T: {numbertype}" : "T: {realnumbertype}");
}

// Adds both forms, and returns the one with a dense result.
template <Combine kCombine>
OpBuilder add_reductions(OpRegistry& registry, const std::string& name) {
  add_reduction(registry, name + "Sparse", kCombine)
      .output("output_indices: int64")
      .output("output_values: T")
      .output("output_shape: int64")
      .shape([](ShapeContext& c) { set_sparse_shape(c, kUnknown); })
      .kernel(sparse_kernel<kCombine>);
  return add_reduction(registry, name, kCombine)
      .output("output: T")
      .shape(dense_shape)
      .kernel(dense_kernel<kCombine>);
}

}  // namespace

void register_sparse_reduction_ops(OpRegistry& registry) {
  add_reductions<Combine::kAdd>(registry, "SparseReduceSum")
      .gradient(sum_gradient, {.inputs = {0, 2, 3}});
  add_reductions<Combine::kMax>(registry, "SparseReduceMax");
}

}  // namespace brook::ops
