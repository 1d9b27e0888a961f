// Ops that read or write an evenly strided part of a tensor.

#include "compute/region.h"
#include "ops/array/families.h"
#include "ops/array/subscript.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

Shape sliced(const Shape& input, const Value& begin, const Value& size) {
  if (begin.rank() != 1 || begin.size() != input.rank() || size.shape() != begin.shape()) {
    throw invalid_argument(
        "begin and size must have an entry for each axis of shape {}, got shapes {} and {}", input,
        begin.shape(), size.shape());
  }
  Shape shape = size.to_dims();
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t first = begin.int_at(axis);
    const bool is_known = input[axis] != kUnknown;
    if (first < 0 || shape[axis] < -1 ||
        (is_known && std::max<int64_t>(shape[axis], 0) > input[axis] - first)) {
      throw invalid_argument("a slice of size {} at {} does not fit axis {} of shape {}",
                             size.to_dims(), begin.to_dims(), axis, input);
    }
    if (shape[axis] == -1 && is_known) shape[axis] = input[axis] - first;
  }
  return shape;
}

void slice_shape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  const auto begin = c.constant(1);
  const auto size = c.constant(2);
  if (begin && size && input.has_rank())
    return c.set_output(0, sliced(input.dims(), *begin, *size));
  c.set_output(0, c.input_as_shape(2).merged_with(PartialShape::unknown(input.rank())));
}

void slice_kernel(KernelContext& c) {
  const Value& x = c.input(0);
  const Shape shape = sliced(x.shape(), c.input(1), c.input(2));
  compute::Region region(x.shape());
  for (int axis = 0; axis < x.rank(); ++axis) {
    region.narrow(axis, c.input(1).int_at(axis), shape[axis]);
  }
  c.set_output(0, compute::read_region(x, region, shape));
}

Gradients slice_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor before = c.input(1);
  const Tensor after = cast(c.input_shape(0) - shape_of(dy), before.dtype()) - before;
  return {reshape(op("Pad", {dy, stack({before, after}, 1)}), c.input_shape(0))};
}

// The kernel of any op that takes a subscript.
template <void (*kRun)(KernelContext&, const SliceMasks&)>
struct SubscriptKernel {
  explicit SubscriptKernel(const Attrs& attrs) : masks(attrs) {}
  void operator()(KernelContext& c) const { kRun(c, masks); }
  SliceMasks masks;
};

// Applies `name` to `first`, the subscript of the op being differentiated, and `last` if given.
Tensor with_subscript(std::string_view name, const GradientContext& c, const Tensor& first,
                      const Tensor& last = Tensor()) {
  const DType index = c.input_dtype(1) == DType::kInt64 ? DType::kInt64 : DType::kInt32;
  Operands inputs = {name == "StridedSliceGrad" ? cast(first, index) : first};
  for (int i = 1; i <= 3; ++i) inputs.push_back(cast(c.input(i), index));
  if (last.defined()) inputs.push_back(last);
  return op(name, inputs, SliceMasks::copy(c.attrs()));
}

void strided_slice_shape(ShapeContext& c) { c.set_output(0, selected_shape(c)); }

void strided_slice(KernelContext& c, const SliceMasks& masks) {
  const Selection selection = select(c.input(0).shape(), masks, c);
  c.set_output(0, compute::read_region(c.input(0), selection.region, selection.shape));
}

Gradients strided_slice_gradient(const GradientContext& c) {
  return {with_subscript("StridedSliceGrad", c, c.input_shape(0), c.output_gradient(0))};
}

void strided_slice_grad_shape(ShapeContext& c) { c.set_output(0, c.input_as_shape(0)); }

void strided_slice_grad(KernelContext& c, const SliceMasks& masks) {
  require_rank(c.input(0), 1, "shape");
  const Value& dy = c.input(4);
  Value dx = Value::zeros(dy.dtype(), shape_vector(c.input(0), "shape"));
  const Selection selection = select(dx.shape(), masks, c);
  if (dy.shape() != selection.shape) {
    throw invalid_argument("dy must have the slice's shape {}, got {}", selection.shape,
                           dy.shape());
  }
  compute::write_region(dx, selection.region, dy);
  c.set_output(0, std::move(dx));
}

Gradients strided_slice_grad_gradient(const GradientContext& c) {
  Gradients result(4);
  result.emplace_back(with_subscript("StridedSlice", c, c.output_gradient(0)));
  return result;
}

void strided_slice_update(KernelContext& c, const SliceMasks& masks) {
  Value result = c.take_input(0);
  result.make_unique();
  assign_selection(result, masks, c);
  c.set_output(0, std::move(result));
}

Gradients strided_slice_update_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  Gradients result(5);
  if (c.needs(0)) result[0] = with_subscript(c.op(), c, dy, zeros(Shape{}, dy.dtype()));
  if (c.needs(4)) {
    // The value may have more axes than the slice, so both are first given one rank.
    const Tensor shape = c.input_shape(4);
    const Tensor part = with_subscript("StridedSlice", c, dy);
    const Tensor full = reshape(part, op("BroadcastArgs", {shape, shape_of(part)}));
    const Tensor repeated = op("BroadcastGradientArgs", {shape, shape_of(full)});
    result[4] = reshape(reduce_sum(full, repeated), shape);
  }
  return result;
}

OpBuilder add_subscript_op(OpRegistry& registry, std::string_view name, std::string_view first,
                           std::string_view index_types) {
  return SliceMasks::declare(registry.add(name)
                                 .input(first)
                                 .input("begin: Index")
                                 .input("end: Index")
                                 .input("strides: Index")
                                 .output("output: T")
                                 .attr("T: type")
                                 .attr(index_types));
}

}  // namespace

void register_slice_ops(OpRegistry& registry) {
  registry.add("Slice")
      .input("input: T")
      .input("begin: Index")
      .input("size: Index")
      .output("output: T")
      .attr("T: type")
      .attr("Index: {int32, int64}")
      .shape(slice_shape)
      .kernel(slice_kernel)
      .gradient(slice_gradient, {.inputs = {1}});
  add_subscript_op(registry, "StridedSlice", "input: T", "Index: {int16, int32, int64}")
      .shape(strided_slice_shape)
      .kernel<SubscriptKernel<strided_slice>>()
      .gradient(strided_slice_gradient, {.inputs = {1, 2, 3}});
  add_subscript_op(registry, "StridedSliceGrad", "shape: Index", "Index: {int32, int64}")
      .input("dy: T")
      .shape(strided_slice_grad_shape)
      .kernel<SubscriptKernel<strided_slice_grad>>()
      .gradient(strided_slice_grad_gradient, {.inputs = {1, 2, 3}});
  add_subscript_op(registry, "TensorStridedSliceUpdate", "input: T", "Index: {int32, int64}")
      .input("value: T")
      .shape(unchanged_shape)
      .kernel<SubscriptKernel<strided_slice_update>>()
      .gradient(strided_slice_update_gradient, {.inputs = {1, 2, 3}});
}

}  // namespace brook::ops
