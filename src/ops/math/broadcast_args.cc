// The broadcasting rule, for shapes held in tensors.

#include "ops/math/families.h"
#include "ops/op.h"

namespace brook::ops::math {
namespace {

Dims sizes_of(const KernelContext& c, int input) {
  require_rank(c.input(input), 1, input == 0 ? "s0" : "s1");
  return c.input(input).to_dims();
}

void broadcast_args_shape(ShapeContext& c) {
  const int64_t a = c.input(0).with_rank(1).dim(0);
  const int64_t b = c.input(1).with_rank(1).dim(0);
  c.set_output(0, {a == kUnknown || b == kUnknown ? kUnknown : std::max(a, b)});
}

void broadcast_args_kernel(KernelContext& c) {
  c.set_output(
      0, Value::integers(c.output_dtype(0), broadcast_shapes(sizes_of(c, 0), sizes_of(c, 1))));
}

void gradient_args_shape(ShapeContext& c) {
  for (const int i : {0, 1}) {
    c.input(i).with_rank(1);
    c.set_output(i, {kUnknown});
  }
}

// For each operand, the axes of the result to sum over. As in TensorFlow, these take in every axis
// on which it has size 1, unless the two shapes are equal.
void gradient_args_kernel(KernelContext& c) {
  const Dims shapes[] = {sizes_of(c, 0), sizes_of(c, 1)};
  const int rank = shapes[0] == shapes[1] ? 0 : broadcast_shapes(shapes[0], shapes[1]).rank();
  for (const int i : {0, 1}) {
    const int missing = rank - shapes[i].rank();
    Dims axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (axis < missing || shapes[i][axis - missing] == 1) axes.push_back(axis);
    }
    c.set_output(i, Value::integers(c.output_dtype(i), axes));
  }
}

}  // namespace

void register_broadcast_args_ops(OpRegistry& registry) {
  const auto add = [&](std::string_view name) {
    return registry.add(name)
        .input("s0: T")
        .input("s1: T")
        .output("r0: T")
        .attr("T: {int32, int64} = int32")
        .not_differentiable();
  };
  add("BroadcastArgs").shape(broadcast_args_shape).kernel(broadcast_args_kernel);
  add("BroadcastGradientArgs")
      .output("r1: T")
      .shape(gradient_args_shape)
      .kernel(gradient_args_kernel);
}

}  // namespace brook::ops::math
