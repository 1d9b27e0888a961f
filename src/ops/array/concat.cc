// Ops that join tensors along an axis.

#include "compute/region.h"
#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

// Which inputs are the parts, and which is the axis: the first in Concat, the last in ConcatV2.
struct Parts {
  int first;
  int end;
  int axis_input;
};
constexpr Parts after_axis(int inputs) { return {1, inputs, 0}; }
constexpr Parts before_axis(int inputs) { return {0, inputs - 1, inputs - 1}; }
using PartsRule = Parts (*)(int inputs);

int concat_axis(const Value& axis, int rank) {
  if (rank == 0) throw invalid_argument("cannot concatenate scalars; stack them instead");
  return normalize_axis(scalar_int(axis, "axis"), rank);
}

// Makes `joined` the shape of itself and `part` joined along `axis`.
void join_dims(Shape& joined, const Shape& part, int axis) {
  bool fits = part.rank() == joined.rank();
  for (int i = 0; fits && i < part.rank(); ++i) fits = i == axis || dims_agree(joined[i], part[i]);
  if (!fits) {
    throw invalid_argument(
        "cannot concatenate shapes {} and {}: they must match in every axis but axis {}", joined,
        part, axis);
  }
  for (int i = 0; i < part.rank(); ++i) {
    joined[i] = i == axis ? add_dims(joined[i], part[i]) : std::max(joined[i], part[i]);
  }
}

// Copies the inputs from `first` up to `end` side by side, each as a matrix whose rows are the axes
// before `axis`.
void join_inputs(KernelContext& c, int first, int end, const Shape& shape, int axis) {
  Value& result = c.allocate_output(0, shape);
  if (result.size() == 0) return;
  const int64_t rows = product(shape, 0, axis);
  const auto width_of = [rows](const Value& x) { return rows == 1 ? x.size() : x.size() / rows; };
  const int64_t stride = width_of(result);
  int64_t column = 0;
  for (int i = first; i < end; ++i) {
    const int64_t width = width_of(c.input(i));
    compute::copy_runs(result.dtype(), result.mutable_at(column), stride, c.input(i).data(), width,
                       rows, width);
    column += width;
  }
}

template <PartsRule kParts>
void concat_shape(ShapeContext& c) {
  const Parts parts = kParts(c.num_inputs());
  int rank = kUnknown;
  for (int i = parts.first; i < parts.end; ++i) rank = std::max(rank, c.input(i).rank());
  const auto given_axis = c.constant(parts.axis_input);
  if (!given_axis || rank == kUnknown) return c.set_output(0, PartialShape::unknown(rank));
  const int axis = concat_axis(*given_axis, rank);
  Shape shape = c.input(parts.first).with_rank(rank).dims();
  for (int i = parts.first + 1; i < parts.end; ++i) {
    join_dims(shape, c.input(i).with_rank(rank).dims(), axis);
  }
  c.set_output(0, shape);
}

template <PartsRule kParts>
void concat_kernel(KernelContext& c) {
  const Parts parts = kParts(c.num_inputs());
  Shape shape = c.input(parts.first).shape();
  const int axis = concat_axis(c.input(parts.axis_input), shape.rank());
  for (int i = parts.first + 1; i < parts.end; ++i) join_dims(shape, c.input(i).shape(), axis);
  join_inputs(c, parts.first, parts.end, shape, axis);
}

// How long each part is along `axis`: a constant if the static shapes tell.
Tensor part_sizes(const GradientContext& c, const Parts& parts, const Tensor& axis) {
  if (const Value known = static_value(axis); known.defined()) {
    Dims sizes;
    for (int i = parts.first; i < parts.end; ++i) {
      sizes.push_back(c.static_input_shape(i).dim(scalar_int(known, "axis")));
    }
    // SplitV works out one missing size.
    if (std::ranges::count(sizes, kUnknown) <= 1) {
      return to_tensor(Value::integers(DType::kInt64, sizes));
    }
  }
  std::vector<Tensor> shapes;
  for (int i = parts.first; i < parts.end; ++i) shapes.push_back(c.input_shape(i));
  return gather(stack(shapes, 1), floormod(axis, size_of(shapes[0])));
}

template <PartsRule kParts>
Gradients concat_gradient(const GradientContext& c) {
  const Parts parts = kParts(c.num_inputs());
  Tensor axis = cast(c.input(parts.axis_input), DType::kInt32);
  if (axis.rank() != 0) axis = reshape(axis, Shape{});
  Gradients result(parts.first);
  for (const Tensor& part :
       apply_op("SplitV", {c.output_gradient(0), part_sizes(c, parts, axis), axis},
                {{"num_split", parts.end - parts.first}})) {
    result.emplace_back(part);
  }
  return result;
}

void concat_offset_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, c.input(i + 1).with_rank(1));
}

void concat_offset_kernel(KernelContext& c) {
  require_rank(c.input(0), 0, "concat_dim");
  for (int i = 1; i < c.num_inputs(); ++i) require_rank(c.input(i), 1, "each shape");
  Shape joined = shape_vector(c.input(1), "shape");
  const int axis = concat_axis(c.input(0), joined.rank());
  joined[axis] = 0;
  Dims offset(joined.rank(), 0);
  for (int i = 0; i < c.num_outputs(); ++i) {
    offset[axis] = joined[axis];
    c.set_output(i, Value::integers(c.output_dtype(i), offset));
    join_dims(joined, shape_vector(c.input(i + 1), "shape"), axis);
  }
}

void pack_shape(ShapeContext& c) {
  PartialShape part = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) part = part.merged_with(c.input(i));
  if (!part.has_rank()) return;
  Shape shape = part.dims();
  shape.insert(normalize_axis(c.attrs()["axis"].as_int(), shape.rank() + 1), c.num_inputs());
  c.set_output(0, shape);
}

struct PackKernel {
  explicit PackKernel(const Attrs& attrs) : given_axis(attrs["axis"].as_int()) {}

  void operator()(KernelContext& c) const {
    Shape shape = c.input(0).shape();
    for (int i = 1; i < c.num_inputs(); ++i) {
      if (c.input(i).shape() == shape) continue;
      throw invalid_argument(
          "stacked tensors must have one shape, but value 0 has {} and value {} {}", shape, i,
          c.input(i).shape());
    }
    const int axis = normalize_axis(given_axis, shape.rank() + 1);
    shape.insert(axis, c.num_inputs());
    if (c.num_inputs() == 1) return c.set_output(0, c.input(0).view(0, shape));
    join_inputs(c, 0, c.num_inputs(), shape, axis);
  }

  int64_t given_axis;
};

Gradients pack_gradient(const GradientContext& c) {
  const std::vector<Tensor> parts = apply_op(
      "Unpack", {c.output_gradient(0)}, {{"num", c.num_inputs()}, {"axis", c.attrs()["axis"]}});
  return {parts.begin(), parts.end()};
}

void parallel_concat_shape(ShapeContext& c) { c.set_output(0, c.attrs()["shape"].as_shape()); }

void parallel_concat_kernel(KernelContext& c) {
  const PartialShape& declared = c.attrs()["shape"].as_shape();
  require_rank_at_least(c.input(0), 1, "each value");
  Shape shape = c.input(0).shape();
  for (int i = 1; i < c.num_inputs(); ++i) join_dims(shape, c.input(i).shape(), 0);
  if (!declared.is_compatible_with(shape)) {
    throw invalid_argument("the values make up shape {}, but attr 'shape' is {}", shape, declared);
  }
  join_inputs(c, 0, c.num_inputs(), shape, 0);
}

}  // namespace

void register_concat_ops(OpRegistry& registry) {
  registry.add("Concat")
      .input("concat_dim: int32")
      .input("values: N * T")
      .output("output: T")
      .attr("N: int >= 2")
      .attr("T: type")
      .shape(concat_shape<after_axis>)
      .kernel(concat_kernel<after_axis>)
      .gradient(concat_gradient<after_axis>, {.inputs = {0}});
  registry.add("ConcatV2")
      .input("values: N * T")
      .input("axis: Tidx")
      .output("output: T")
      .attr("N: int >= 2")
      .attr("T: type")
      .attr("Tidx: {int32, int64} = int32")
      .shape(concat_shape<before_axis>)
      .kernel(concat_kernel<before_axis>)
      .gradient(concat_gradient<before_axis>, {.inputs = {-1}});
  registry.add("ConcatOffset")
      .input("concat_dim: int32")
      .input("shape: N * shape_type")
      .output("offset: N * shape_type")
      .attr("N: int >= 2")
      .attr("shape_type: {int32, int64} = int32")
      .shape(concat_offset_shape)
      .kernel(concat_offset_kernel)
      .not_differentiable();
  registry.add("ParallelConcat")
      .input("values: N * T")
      .output("output: T")
      .attr("N: int >= 1")
      .attr("T: type")
      .attr("shape: shape")
      .shape(parallel_concat_shape)
      .kernel(parallel_concat_kernel);
  registry.add("Pack")
      .input("values: N * T")
      .output("output: T")
      .attr("N: int >= 1")
      .attr("T: type")
      .attr("axis: int = 0")
      .shape(pack_shape)
      .kernel<PackKernel>()
      .gradient(pack_gradient);
}

}  // namespace brook::ops
