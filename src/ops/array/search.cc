// Ops whose results are positions: of set elements, of distinct ones, or in sorted rows.

#include "compute/search.h"

#include "compute/copy.h"
#include "compute/rows.h"
#include "ops/array/families.h"
#include "ops/array/indexing.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void where_shape(ShapeContext& c) { c.set_output(0, {kUnknown, c.input(0).rank()}); }

void where_kernel(KernelContext& c) { c.set_output(0, compute::find_nonzero(c.input(0))); }

// The axis whose slices Unique compares. With none given, `x` must be a vector.
int unique_axis(const Value& given, const PartialShape& x) {
  if (given.defined()) require_rank(given, 1, "axis");
  if (given.size() > 1) throw invalid_argument("axis may hold one axis, got {}", given.to_dims());
  if (given.size() == 1) return normalize_axis(given.int_at(0), x.rank());
  if (x.rank() != 1) throw invalid_argument("x must be a vector, got shape {}", x);
  return 0;
}

void unique_shape(ShapeContext& c) {
  for (int i = 1; i < c.num_outputs(); ++i) c.set_output(i, {kUnknown});
  const PartialShape x = c.num_inputs() == 1 ? c.input(0).with_rank(1) : c.input(0);
  const std::optional<Value> given = c.num_inputs() == 1 ? Value() : c.constant(1);
  if (!given || !x.has_rank()) return c.set_output(0, PartialShape::unknown(x.rank()));
  const int axis = unique_axis(*given, x);
  Shape shape = x.dims();
  shape[axis] = kUnknown;
  c.set_output(0, shape);
  c.set_output(1, {x.dim(axis)});
}

void unique_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const int axis = unique_axis(c.num_inputs() == 2 ? c.input(1) : Value(), x.shape());
  const Shape slices = {product(x.shape(), 0, axis), x.dim(axis),
                        product(x.shape(), axis + 1, x.rank())};
  const compute::Groups groups =
      compute::group_equal_rows(compute::transpose(x.view(0, slices), Dims{1, 0, 2}), slices[1]);

  Shape shape = x.shape();
  shape[axis] = std::ssize(groups.first_row);
  compute::gather_rows(c.allocate_output(0, shape), x, groups.first_row,
                       {.outer = slices[0], .source_rows = slices[1], .width = slices[2]});
  c.set_output(1, Value::integers(c.output_dtype(1), groups.group_of_row));
  if (c.num_outputs() == 2) return;
  std::vector<int64_t> counts(groups.first_row.size());
  for (const int64_t group : groups.group_of_row) ++counts[group];
  c.set_output(2, Value::integers(c.output_dtype(2), counts));
}

void list_diff_shape(ShapeContext& c) {
  for (int i = 0; i < 2; ++i) c.set_output(i, {kUnknown});
}

// In `y` followed by `x`, the elements to keep are those whose group does not start in `y`.
void list_diff_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Value& y = c.input(1);
  require_rank(x, 1, "x");
  require_rank(y, 1, "y");
  Value both(x.dtype(), {y.size() + x.size()});
  copy_elements(x.dtype(), both.mutable_data(), y.data(), y.size());
  copy_elements(x.dtype(), both.mutable_at(y.size()), x.data(), x.size());
  const compute::Groups groups = compute::group_equal_rows(both, both.size());
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.size(); ++i) {
    if (groups.first_row[groups.group_of_row[y.size() + i]] >= y.size()) kept.push_back(i);
  }
  compute::gather_rows(c.allocate_output(0, {std::ssize(kept)}), x, kept, {});
  c.set_output(1, Value::integers(c.output_dtype(1), kept));
}

void bound_shape(ShapeContext& c) {
  const PartialShape rows = {c.input(0).with_rank(2).dim(0), kUnknown};
  c.set_output(0, c.input(1).merged_with(rows));
}

template <compute::Side kSide>
void bound_kernel(KernelContext& c) {
  const Value& sorted = c.input(0);
  const Value& values = c.input(1);
  if (sorted.rank() != 2 || values.rank() != 2 || sorted.dim(0) != values.dim(0)) {
    throw invalid_argument(
        "sorted_inputs and values must be matrices with as many rows, got shapes {} and {}",
        sorted.shape(), values.shape());
  }
  const Value places = compute::search_sorted(sorted, values, kSide);
  c.set_output(0, Value::integers(c.output_dtype(0), places.elements<int64_t>(), places.shape()));
}

void unravel_shape(ShapeContext& c) { c.set_output(0, c.input(1).with_rank(1) + c.input(0)); }

void unravel_kernel(KernelContext& c) {
  const Value& indices = c.input(0);
  if (indices.rank() > 1) require_rank(indices, 1, "indices");
  require_rank(c.input(1), 1, "dims");
  const Shape dims = shape_vector(c.input(1), "dims");
  const Value flat = checked_rows(indices, dims.num_elements());
  Value result(DType::kInt64, Shape{dims.rank()} + indices.shape());
  for (int64_t i = 0; i < flat.size(); ++i) {
    int64_t rest = flat.data<int64_t>()[i];
    for (int axis = dims.rank() - 1; axis >= 0; --axis) {
      result.mutable_data<int64_t>()[axis * flat.size() + i] = rest % dims[axis];
      rest /= dims[axis];
    }
  }
  c.set_output(0, Value::integers(indices.dtype(), result.elements<int64_t>(), result.shape()));
}

void add_unique(OpRegistry& registry, bool has_counts, bool has_axis) {
  OpBuilder op =
      registry.add(format("Unique{}{}", has_counts ? "WithCounts" : "", has_axis ? "V2" : ""));
  op.input("x: T").output("y: T").output("idx: out_idx").attr("T: type");
  if (has_counts) op.output("count: out_idx");
  if (has_axis) op.input("axis: Taxis").attr("Taxis: {int32, int64} = int64");
  op.attr("out_idx: {int32, int64} = int32").shape(unique_shape).kernel(unique_kernel);
}

void add_bound(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  registry.add(name)
      .input("sorted_inputs: T")
      .input("values: T")
      .output("output: out_type")
      .attr("T: type")
      .attr("out_type: {int32, int64} = int32")
      .shape(bound_shape)
      .kernel(kernel)
      .not_differentiable();
}

}  // namespace

void register_search_ops(OpRegistry& registry) {
  registry.add("Where")
      .input("input: T")
      .output("index: int64")
      .attr("T: {numbertype, bool} = bool")
      .shape(where_shape)
      .kernel(where_kernel)
      .not_differentiable();
  for (const bool has_counts : {false, true}) {
    for (const bool has_axis : {false, true}) add_unique(registry, has_counts, has_axis);
  }
  registry.add("ListDiff")
      .input("x: T")
      .input("y: T")
      .output("out: T")
      .output("idx: out_idx")
      .attr("T: type")
      .attr("out_idx: {int32, int64} = int32")
      .shape(list_diff_shape)
      .kernel(list_diff_kernel);
  add_bound(registry, "LowerBound", bound_kernel<compute::Side::kBeforeEqual>);
  add_bound(registry, "UpperBound", bound_kernel<compute::Side::kAfterEqual>);
  registry.add("UnravelIndex")
      .input("indices: Tidx")
      .input("dims: Tidx")
      .output("output: Tidx")
      .attr("Tidx: {int32, int64} = int32")
      .shape(unravel_shape)
      .kernel(unravel_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
