// Ops that make a tensor out of one or two elements.

#include "compute/cast.h"
#include "compute/region.h"
#include "ops/array/families.h"
#include "ops/op.h"
#include "ops/variants.h"

namespace brook::ops {
namespace {

void filled_shape(ShapeContext& c) { c.set_output(0, c.input_as_shape(0)); }

void fill_kernel(KernelContext& c) {
  const Value& element = c.input(1);
  if (element.size() != 1 || element.rank() > 1) require_rank(element, 0, "value");
  compute::fill_all(c.allocate_output(0, shape_vector(c.input(0), "dims")), element);
}

Gradients fill_gradient(const GradientContext& c) {
  return {Gradient(), reshape(reduce_sum(c.output_gradient(0)), c.input_shape(1))};
}

// Zeroes even without `init`, so that no result depends on what the memory held before.
void empty_kernel(KernelContext& c) {
  require_rank(c.input(0), 1, "shape");
  c.set_output(0, Value::zeros(c.output_dtype(0), shape_vector(c.input(0), "shape")));
}

void zeros_like_kernel(KernelContext& c) { c.set_output(0, zeros_like_value(c.input(0))); }

void ones_like_kernel(KernelContext& c) {
  Value& result = c.reuse_input_or_allocate({0}, 0, c.input(0).shape());
  compute::fill_all(result, Value::number(result.dtype(), 1));
}

int one_hot_axis(int64_t axis, int indices_rank) {
  if (axis < -1 || axis > indices_rank) {
    throw invalid_argument("axis must be -1 or in [0, {}], got {}", indices_rank, axis);
  }
  return axis == -1 ? indices_rank : static_cast<int>(axis);
}

void one_hot_shape(ShapeContext& c) {
  if (!c.input(0).has_rank()) return;
  Shape shape = c.input(0).dims();
  const int64_t depth = std::max<int64_t>(constant_size(c, 1), kUnknown);
  shape.insert(one_hot_axis(c.attrs()["axis"].as_int(), shape.rank()), depth);
  c.set_output(0, shape);
}

struct OneHotKernel {
  explicit OneHotKernel(const Attrs& attrs) : given_axis(attrs["axis"].as_int()) {}

  void operator()(KernelContext& c) const {
    require_rank(c.input(1), 0, "depth");
    require_rank(c.input(2), 0, "on_value");
    require_rank(c.input(3), 0, "off_value");
    const int64_t depth = c.input(1).int_at(0);
    if (depth < 0) throw invalid_argument("depth must not be negative, got {}", depth);
    Shape shape = c.input(0).shape();
    const int axis = one_hot_axis(given_axis, shape.rank());
    shape.insert(axis, depth);
    Value& result = c.allocate_output(0, shape);
    if (result.size() == 0) return;

    compute::fill_all(result, c.input(3));
    const Value indices = compute::cast(c.input(0), DType::kInt64);
    const int64_t inner = product(shape, axis + 1, shape.rank());
    for (int64_t i = 0; i < indices.size(); ++i) {
      const int64_t hot = indices.data<int64_t>()[i];
      if (hot < 0 || hot >= depth) continue;
      std::byte* target = result.mutable_at((i / inner * depth + hot) * inner + i % inner);
      copy_elements(result.dtype(), target, c.input(2).data(), 1);
    }
  }

  int64_t given_axis;
};

Gradients one_hot_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const auto sum_where = [&](int on, int off) {
    return reduce_sum(dy * op("OneHot", {c.input(0), c.input(1), on, off}, c.attrs()));
  };
  return {Gradient(), Gradient(), sum_where(1, 0), sum_where(0, 1)};
}

}  // namespace

void register_fill_ops(OpRegistry& registry) {
  registry.add("Fill")
      .input("dims: index_type")
      .input("value: T")
      .output("output: T")
      .attr("T: type")
      .attr("index_type: {int32, int64} = int32")
      .shape(filled_shape)
      .kernel(fill_kernel)
      .gradient(fill_gradient);
  registry.add("Empty")
      .input("shape: int32")
      .output("output: dtype")
      .attr("dtype: type")
      .attr("init: bool = false")
      .stateful()
      .shape(filled_shape)
      .kernel(empty_kernel)
      .not_differentiable();
  registry.add("ZerosLike")
      .input("x: T")
      .output("y: T")
      .attr("T: type")
      .shape(unchanged_shape)
      .kernel(zeros_like_kernel)
      .not_differentiable();
  registry.add("OnesLike")
      .input("x: T")
      .output("y: T")
      .attr("T: {numbertype, bool}")
      .shape(unchanged_shape)
      .kernel(ones_like_kernel)
      .not_differentiable();
  registry.add("OneHot")
      .input("indices: TI")
      .input("depth: int32")
      .input("on_value: T")
      .input("off_value: T")
      .output("output: T")
      .attr("axis: int = -1")
      .attr("T: type")
      .attr("TI: {uint8, int8, int32, int64} = int64")
      .shape(one_hot_shape)
      .kernel<OneHotKernel>()
      .gradient(one_hot_gradient, {.inputs = {0, 1}});
}

}  // namespace brook::ops
