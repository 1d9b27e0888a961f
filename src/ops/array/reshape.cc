// Ops that report a tensor's shape, or give its elements another one.

#include "ops/array/dims.h"
#include "ops/array/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

void shapes_shape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) c.set_output(i, {c.input(i).rank()});
}

void shapes_kernel(KernelContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    c.set_output(i, Value::integers(c.output_dtype(i), c.input(i).shape()));
  }
}

void size_kernel(KernelContext& c) {
  const int64_t size = c.input(0).size();
  c.set_output(0, Value::integers(c.output_dtype(0), {&size, 1}, {}));
}

void rank_kernel(KernelContext& c) { c.set_output(0, Value::scalar<int32_t>(c.input(0).rank())); }

int64_t product_of_positive(const Shape& shape) {
  int64_t result = 1;
  for (const int64_t size : shape) result = size > 0 ? checked_multiply(result, size) : result;
  return result;
}

// Works out the -1 in `wanted`, if there is one. If a 0 is wanted too, any size would do; the
// one chosen makes the sizes other than 0 match.
Shape reshaped(const Shape& input, Shape wanted) {
  // Graphs may count on this error of TensorFlow's. No other op limits the rank.
  if (wanted.rank() >= 254) {
    throw invalid_argument("cannot reshape to {} axes: the most is 253", wanted.rank());
  }
  int free_axis = -1;
  bool wants_zero = false;
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    wants_zero |= wanted[axis] == 0;
    if (wanted[axis] >= 0) continue;
    if (wanted[axis] != -1 || free_axis >= 0) {
      throw invalid_argument("a shape may hold one -1 and no other negative size, got {}", wanted);
    }
    free_axis = axis;
  }
  const int64_t count = input.num_elements();
  Shape result = wanted;
  if (free_axis >= 0) {
    result[free_axis] =
        (wants_zero ? product_of_positive(input) : count) / product_of_positive(wanted);
  }
  if (result.num_elements() != count) {
    throw invalid_argument("cannot reshape a tensor of shape {}, with {} elements, to {}", input,
                           count, wanted);
  }
  return result;
}

void reshape_shape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  if (const auto sizes = c.constant(1); sizes && input.is_fully_known()) {
    return c.set_output(0, reshaped(input.dims(), int_vector(*sizes, "shape")));
  }
  const PartialShape wanted = c.input_as_shape(1);
  const bool has_one_unknown = std::ranges::count(wanted.dims(), kUnknown) == 1;
  const bool follows = has_one_unknown && input.num_elements() > 0;
  c.set_output(0, follows ? reshaped(input.dims(), wanted.dims()) : wanted);
}

void reshape_kernel(KernelContext& c) {
  const Shape shape = reshaped(c.input(0).shape(), int_vector(c.input(1), "shape"));
  c.set_output(0, c.input(0).view(0, shape));
}

Gradients reshape_gradient(const GradientContext& c) {
  return {reshape(c.output_gradient(0), c.input_shape(0))};
}

Shape expanded(Shape shape, const Value& axis) {
  shape.insert(normalize_axis(scalar_int(axis, "dim"), shape.rank() + 1), 1);
  return shape;
}

void expand_dims_shape(ShapeContext& c) {
  if (!c.input(0).has_rank()) return;
  const auto axis = c.constant(1);
  c.set_output(
      0, axis ? expanded(c.input(0).dims(), *axis) : PartialShape::unknown(c.input(0).rank() + 1));
}

void expand_dims_kernel(KernelContext& c) {
  c.set_output(0, c.input(0).view(0, expanded(c.input(0).shape(), c.input(1))));
}

Shape squeezed(const Shape& input, const std::vector<int64_t>& axes) {
  SmallVector<bool, 8> is_listed(input.rank(), false);
  for (const int64_t listed : axes) {
    const int axis = normalize_axis(listed, input.rank());
    if (!dims_agree(input[axis], 1)) {
      throw invalid_argument("cannot squeeze axis {} of shape {}: its size is not 1", axis, input);
    }
    is_listed[axis] = true;
  }
  Shape result;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes.empty() ? input[axis] != 1 : !is_listed[axis]) result.push_back(input[axis]);
  }
  return result;
}

void squeeze_shape(ShapeContext& c) {
  const std::vector<int64_t>& axes = c.attrs()["squeeze_dims"].as_ints();
  if (axes.empty() ? c.input(0).is_fully_known() : c.input(0).has_rank()) {
    c.set_output(0, squeezed(c.input(0).dims(), axes));
  }
}

struct SqueezeKernel {
  explicit SqueezeKernel(const Attrs& attrs) : axes(attrs["squeeze_dims"].as_ints()) {}
  void operator()(KernelContext& c) const {
    c.set_output(0, c.input(0).view(0, squeezed(c.input(0).shape(), axes)));
  }
  std::vector<int64_t> axes;
};

void ensure_shape_shape(ShapeContext& c) {
  c.set_output(0, c.input(0).merged_with(c.attrs()["shape"].as_shape()));
  c.set_output_contents(0, c.input_type(0).contents);
}

struct EnsureShapeKernel {
  explicit EnsureShapeKernel(const Attrs& attrs) : expected(attrs["shape"].as_shape()) {}
  void operator()(KernelContext& c) const {
    if (!expected.is_compatible_with(c.input(0).shape())) {
      throw invalid_argument("expected a tensor of shape {}, got {}", expected, c.input(0).shape());
    }
    c.set_output(0, c.take_input(0));
  }
  PartialShape expected;
};

// The last axis holds the narrow elements that make up a wide one.
Shape bitcast_dims(Shape shape, DType from, DType to) {
  const int from_size = dtype_size(from);
  const int to_size = dtype_size(to);
  if (from_size > to_size) shape.push_back(from_size / to_size);
  if (from_size < to_size) {
    if (shape.empty() || !dims_agree(shape.back(), to_size / from_size)) {
      throw invalid_argument("a bitcast from {} to {} needs a last axis of size {}, got shape {}",
                             from, to, to_size / from_size, shape);
    }
    shape.pop_back();
  }
  return shape;
}

void bitcast_shape(ShapeContext& c) {
  if (!c.input(0).has_rank()) return;
  const Attrs& attrs = c.attrs();
  c.set_output(0, bitcast_dims(c.input(0).dims(), attrs["T"].as_type(), attrs["type"].as_type()));
}

void bitcast_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const DType dtype = c.output_dtype(0);
  const Shape shape = bitcast_dims(x.shape(), x.dtype(), dtype);
  const bool is_aligned = reinterpret_cast<uintptr_t>(x.data()) % dtype_size(dtype) == 0;
  c.set_output(0, is_aligned ? x.bitcast(dtype, shape) : Value::copy_of(dtype, shape, x.data()));
}

// A value never changes, so it is as good as a copy of itself.
void add_copy(OpRegistry& registry, std::string_view name, std::string_view input,
              std::string_view output) {
  registry.add(name)
      .input(input)
      .output(output)
      .attr("T: type")
      .stateful()
      .shape(unchanged_shape)
      .kernel([](KernelContext& c) { c.set_output(0, c.take_input(0)); })
      .gradient(identity_gradient);
}

void register_shape_queries(OpRegistry& registry) {
  registry.add("Shape")
      .input("input: T")
      .output("output: out_type")
      .attr("T: type")
      .attr("out_type: {int32, int64} = int32")
      .shape(shapes_shape)
      .kernel(shapes_kernel)
      .not_differentiable();
  registry.add("ShapeN")
      .input("input: N * T")
      .output("output: N * out_type")
      .attr("N: int >= 1")
      .attr("T: type")
      .attr("out_type: {int32, int64} = int32")
      .shape(shapes_shape)
      .kernel(shapes_kernel)
      .not_differentiable();
  registry.add("Size")
      .input("input: T")
      .output("output: out_type")
      .attr("T: type")
      .attr("out_type: {int32, int64} = int32")
      .shape(scalar_shape)
      .kernel(size_kernel)
      .not_differentiable();
  registry.add("Rank")
      .input("input: T")
      .output("output: int32")
      .attr("T: type")
      .shape(scalar_shape)
      .kernel(rank_kernel)
      .not_differentiable();
}

}  // namespace

void register_reshape_ops(OpRegistry& registry) {
  register_shape_queries(registry);
  add_copy(registry, "DeepCopy", "x: T", "y: T");
  add_copy(registry, "GuaranteeConst", "input: T", "output: T");
  registry.add("Reshape")
      .input("tensor: T")
      .input("shape: Tshape")
      .output("output: T")
      .attr("T: type")
      .attr("Tshape: {int32, int64} = int32")
      .shape(reshape_shape)
      .kernel(reshape_kernel)
      .gradient(reshape_gradient);
  registry.add("ExpandDims")
      .input("input: T")
      .input("dim: Tdim")
      .output("output: T")
      .attr("T: type")
      .attr("Tdim: {int32, int64} = int32")
      .shape(expand_dims_shape)
      .kernel(expand_dims_kernel)
      .gradient(reshape_gradient);
  registry.add("Squeeze")
      .input("input: T")
      .output("output: T")
      .attr("T: type")
      .attr("squeeze_dims: list(int) >= 0 = []")
      .shape(squeeze_shape)
      .kernel<SqueezeKernel>()
      .gradient(reshape_gradient);
  registry.add("EnsureShape")
      .input("input: T")
      .output("output: T")
      .attr("shape: shape")
      .attr("T: type")
      .shape(ensure_shape_shape)
      .kernel<EnsureShapeKernel>()
      .gradient(identity_gradient);
  registry.add("Bitcast")
      .input("input: T")
      .output("output: type")
      .attr("T: {numbertype}")
      .attr("type: {numbertype}")
      .shape(bitcast_shape)
      .kernel(bitcast_kernel)
      .not_differentiable();
}

}  // namespace brook::ops
