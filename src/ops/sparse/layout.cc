// Ops that reorder, reshape, join and cut sparse tensors.

#include "compute/rows.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/sparse/families.h"

namespace brook::ops {
namespace {

void set_sorted_entries(KernelContext& c, const Coordinates& at, const Value& values) {
  const std::vector<int64_t> order = at.sorted_order();
  c.set_output(0, take_rows(at.matrix(), order));
  c.set_output(1, take_rows(values, order));
}

void reorder_shape(ShapeContext& c) {
  c.set_output(0, c.input(0).with_rank(2));
  c.set_output(1, c.input(1).with_rank(1));
}

void reorder_kernel(KernelContext& c) {
  const SparseInput x(c, 0);
  set_sorted_entries(c, x.at, x.values);
}

Gradients reorder_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(1);
  const Tensor numbers = apply_op("SparseReorder", {c.input(0), numbering(shape), c.input(2)})[1];
  return {{}, route_back(c.output_gradient(1), numbers, shape)};
}

// `wanted`, with its size of -1, if it has one, worked out.
Shape resolved_shape(Shape wanted, const Shape& from) {
  const int64_t size = from.num_elements();
  if (auto* open = std::ranges::find(wanted, -1); open != wanted.end()) {
    *open = 1;
    if (std::ranges::count(wanted, -1) > 0 || wanted.num_elements() == 0) {
      throw invalid_argument("a size of -1 in new_shape needs all the others to be positive");
    }
    *open = size / wanted.num_elements();
  }
  if (wanted.num_elements() != size)
    throw invalid_argument("cannot reshape {} to {}", from, wanted);
  return wanted;
}

void reshape_shape(ShapeContext& c) {
  c.set_output(0, {c.input(0).with_rank(2).dim(0), c.input(2).with_rank(1).dim(0)});
  c.set_output(1, c.input(2).with_rank(1));
}

void reshape_kernel(KernelContext& c) {
  const Coordinates at(c.input(0));
  require_rank(c.input(1), 1, "input_shape");
  require_rank(c.input(2), 1, "new_shape");
  const Shape from = shape_vector(c.input(1), "input_shape");
  const Shape to = resolved_shape(c.input(2).to_dims(), from);
  c.set_output(1, Value::integers(DType::kInt64, to));
  if (at.count() > 0 && at.rank() != from.rank()) {
    throw invalid_argument("indices of shape {} do not suit input_shape {}", c.input(0).shape(),
                           from);
  }
  if (to == from && at.rank() == from.rank()) return c.set_output(0, at.matrix());
  std::vector<int64_t> offsets = at.offsets_in(from);
  auto* out = c.allocate_output(0, {at.count(), to.rank()}).mutable_data<int64_t>();
  for (int64_t i = 0; i < at.count(); ++i) {
    for (int axis = to.rank() - 1; axis >= 0; --axis) {
      out[i * to.rank() + axis] = offsets[i] % to[axis];
      offsets[i] /= to[axis];
    }
  }
}

void concat_kernel(KernelContext& c) {
  const int parts = c.num_inputs() / 3;
  const auto part = [&](int i) {
    return SparseInput(c.input(i), c.input(parts + i), c.input(2 * parts + i));
  };
  Shape shape = part(0).shape;
  const int axis = normalize_axis(c.attrs()["concat_dim"].as_int(), shape.rank());
  int64_t count = 0;
  for (int i = 0; i < parts; ++i) count += part(i).at.count();
  Value indices(DType::kInt64, {count, shape.rank()});
  Value values(c.output_dtype(1), {count});
  shape[axis] = count = 0;
  for (int i = 0; i < parts; ++i) {
    const SparseInput x = part(i);
    Shape others = x.shape;
    if (others.rank() == shape.rank()) others[axis] = shape[axis];
    if (others != shape) {
      throw invalid_argument("shapes {} and {} may differ only in axis {}", part(0).shape, x.shape,
                             axis);
    }
    copy_elements(values.dtype(), values.mutable_at(count), x.values.data(), x.values.size());
    for (int64_t k = 0; k < x.at.count(); ++k, ++count) {
      int64_t* row = indices.mutable_data<int64_t>() + count * shape.rank();
      std::ranges::copy(x.at[k], row);
      row[axis] = checked_add(row[axis], shape[axis]);
    }
    shape[axis] = checked_add(shape[axis], x.shape[axis]);
  }
  set_sorted_entries(c, Coordinates(indices), values);
  c.set_output(2, Value::integers(DType::kInt64, shape));
}

Gradients concat_gradient(const GradientContext& c) {
  const int parts = c.num_inputs() / 3;
  std::vector<Tensor> inputs;
  std::vector<Tensor> shapes;
  for (int i = 0; i < 3 * parts; ++i) inputs.push_back(c.input(i));
  for (int i = 0; i < parts; ++i) shapes.push_back(c.input_shape(parts + i));
  const Tensor sizes = reshape(concat(shapes, 0), {parts});
  const Tensor total = reduce_sum(sizes, 0, {.keepdims = true});
  std::ranges::copy(split_sizes(numbering(total), sizes), inputs.begin() + parts);
  const Tensor numbers = apply_op("SparseConcat", inputs, c.attrs().only({"concat_dim", "N"}))[1];
  Gradients gradients(parts);
  for (const Tensor& part : split_sizes(route_back(c.output_gradient(1), numbers, total), sizes)) {
    gradients.emplace_back(part);
  }
  return gradients;
}

// It may stick out of a tensor on any side.
struct Box {
  // How much of the box lies before `end`.
  int64_t reach(int axis, int64_t end) const {
    if (end < start[axis]) return 0;
    const uint64_t distance = static_cast<uint64_t>(end) - static_cast<uint64_t>(start[axis]);
    return static_cast<int64_t>(std::min<uint64_t>(distance, size[axis]));
  }
  bool contains(Coordinates::Row row) const {
    for (int axis = 0; axis < start.rank(); ++axis) {
      if (row[axis] < start[axis] || reach(axis, row[axis]) == size[axis]) return false;
    }
    return true;
  }
  Dims start;
  Shape size;
};

// Sets three outputs, `step` apart, to the part of `x` in `box`.
void set_slice(KernelContext& c, const SparseInput& x, const Box& box, int first, int step) {
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < x.at.count(); ++i) {
    if (box.contains(x.at[i])) kept.push_back(i);
  }
  Value indices = take_rows(x.at.matrix(), kept);
  for (int64_t i = 0; i < indices.size(); ++i) {
    indices.mutable_data<int64_t>()[i] -= box.start[static_cast<int>(i % x.at.rank())];
  }
  Shape shape = x.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = box.reach(axis, shape[axis]);
  }
  c.set_output(first, std::move(indices));
  c.set_output(first + step, take_rows(x.values, kept));
  c.set_output(first + 2 * step, Value::integers(DType::kInt64, shape));
}

void slice_kernel(KernelContext& c) {
  const SparseInput x(c, 0);
  require_same_shape(c.input(3), "start", c.input(2), "shape");
  require_same_shape(c.input(4), "size", c.input(2), "shape");
  set_slice(c, x, {c.input(3).to_dims(), shape_vector(c.input(4), "size")}, 0, 1);
}

Gradients slice_gradient(const GradientContext& c) {
  return {{}, op("SparseSliceGrad", {c.output_gradient(1), c.input(0), c.input(3), c.output(0)})};
}

void slice_grad_shape(ShapeContext& c) { c.set_output(0, {c.input(1).with_rank(2).dim(0)}); }

void slice_grad_kernel(KernelContext& c) {
  const Coordinates whole(c.input(1));
  const Coordinates part(c.input(3));
  const Value& start = c.input(2);
  if (c.input(0).shape() != Shape{part.count()} || part.rank() != whole.rank() ||
      start.shape() != Shape{whole.rank()}) {
    throw invalid_argument(
        "the gradient, indices, start and sliced indices do not fit: {}, {}, {} and {}", c.input(0),
        c.input(1), start, c.input(3));
  }
  Value moved = part.matrix().clone();
  for (int64_t i = 0; i < moved.size(); ++i) {
    moved.mutable_data<uint64_t>()[i] += start.data<uint64_t>()[i % start.size()];
  }
  const Coordinates wanted(moved);
  std::vector<int64_t> sources(whole.count(), compute::kNoRow);
  int64_t next = 0;
  for (int64_t i = 0; i < whole.count() && next < wanted.count(); ++i) {
    if (std::is_eq(compare(whole[i], wanted[next]))) sources[i] = next++;
  }
  if (next < wanted.count())
    throw invalid_argument("output_indices are not a slice of input_indices");
  c.set_output(0, take_rows(c.input(0), sources));
}

Gradients slice_grad_gradient(const GradientContext& c) {
  const Tensor shape = c.input_shape(0);
  const Tensor numbers =
      op("SparseSliceGrad", {numbering(shape), c.input(1), c.input(2), c.input(3)});
  return {route_back(c.output_gradient(0), numbers, shape)};
}

void split_shape(ShapeContext& c) {
  const int parts = c.num_outputs() / 3;
  const int64_t rank = c.input(1).with_rank(2).dim(1);
  for (int i = 0; i < parts; ++i) {
    c.set_output(i, {kUnknown, rank});
    c.set_output(parts + i, {kUnknown});
    c.set_output(2 * parts + i, {rank});
  }
}

// Where the parts cannot be equal, the first ones are one longer.
void split_kernel(KernelContext& c) {
  const SparseInput x(c, 1);
  const int parts = c.num_outputs() / 3;
  require_rank(c.input(0), 0, "split_dim");
  const int axis = normalize_axis(c.input(0).int_at(0), x.shape.rank());
  if (parts > x.shape[axis])
    throw invalid_argument("cannot split axis {} of {} in {} parts", axis, x.shape, parts);
  Box box = {Dims(x.shape.rank(), 0), x.shape};
  for (int i = 0; i < parts; ++i) {
    box.size[axis] = x.shape[axis] / parts + (i < x.shape[axis] % parts ? 1 : 0);
    set_slice(c, x, box, i, parts);
    box.start[axis] += box.size[axis];
  }
}

Gradients split_gradient(const GradientContext& c) {
  const int parts = c.num_outputs() / 3;
  const Tensor shape = c.input_shape(2);
  const std::vector<Tensor> numbers =
      apply_op("SparseSplit", {c.input(0), c.input(1), numbering(shape), c.input(3)},
               c.attrs().only({"num_split"}));
  std::vector<Tensor> terms;
  for (int i = parts; i < 2 * parts; ++i)
    terms.push_back(route_back(c.output_gradient(i), numbers[i], shape));
  return {{}, {}, add_n(terms)};
}

}  // namespace

void register_sparse_layout_ops(OpRegistry& registry) {
  registry.add("SparseReorder")
      .input("input_indices: int64")
      .input("input_values: T")
      .input("input_shape: int64")
      .output("output_indices: int64")
      .output("output_values: T")
      .attr("T: type")
      .shape(reorder_shape)
      .kernel(reorder_kernel)
      .gradient(reorder_gradient, {.inputs = {0, 2}});
  registry.add("SparseReshape")
      .input("input_indices: int64")
      .input("input_shape: int64")
      .input("new_shape: int64")
      .output("output_indices: int64")
      .output("output_shape: int64")
      .shape(reshape_shape)
      .kernel(reshape_kernel)
      .not_differentiable();
  registry.add("SparseConcat")
      .input("indices: N * int64")
      .input("values: N * T")
      .input("shapes: N * int64")
      .output("output_indices: int64")
      .output("output_values: T")
      .output("output_shape: int64")
      .attr("concat_dim: int")
      .attr("N: int >= 2")
      .attr("T: type")
      .shape(sparse_result_shape)
      .kernel(concat_kernel)
      .gradient(concat_gradient, {.inputs = IndexSet::all()});
  registry.add("SparseSlice")
      .input("indices: int64")
      .input("values: T")
      .input("shape: int64")
      .input("start: int64")
      .input("size: int64")
      .output("output_indices: int64")
      .output("output_values: T")
      .output("output_shape: int64")
      .attr("T: type")
      .shape(sparse_result_shape)
      .kernel(slice_kernel)
      .gradient(slice_gradient, {.inputs = {0, 3}, .outputs = {0}});
  registry.add("SparseSliceGrad")
      .input("backprop_val_grad: T")
      .input("input_indices: int64")
      .input("input_start: int64")
      .input("output_indices: int64")
      .output("val_grad: T")
      .attr("T: {numbertype}")
      .shape(slice_grad_shape)
      .kernel(slice_grad_kernel)
      .gradient(slice_grad_gradient, {.inputs = {1, 2, 3}});
  registry.add("SparseSplit")
      .input("split_dim: int64")
      .input("indices: int64")
      .input("values: T")
      .input("shape: int64")
      .output("output_indices: num_split * int64")
      .output("output_values: num_split * T")
      .output("output_shape: num_split * int64")
      .attr("num_split: int >= 1")
      .attr("T: type")
      .shape(split_shape)
      .kernel(split_kernel)
      .gradient(split_gradient, {.inputs = {0, 1, 3}});
}

}  // namespace brook::ops
