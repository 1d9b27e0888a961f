// Choosing each element from one of several tensors: Select and ClipByValue.

#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

void select_shape(ShapeContext& c) {
  PartialShape shape = c.input(1).merged_with(c.input(2));
  if (c.input(0).rank() > 1) shape = shape.merged_with(c.input(0));
  c.set_output(0, shape);
}

// Unlike SelectV2, this broadcasts only a scalar condition, or a vector that chooses whole rows.
void select_kernel(KernelContext& c) {
  const Value& condition = c.input(0);
  const Value& t = c.input(1);
  const Value& e = c.input(2);
  require_same_shape(t, "t", e, "e");
  if (condition.rank() == 0) return c.set_output(0, c.take_input(*condition.data<bool>() ? 1 : 2));
  if (condition.rank() > 1 || t.rank() <= 1) {
    require_same_shape(condition, "condition", t, "t");
    return run_elementwise(c, Elementwise::kSelect);
  }
  if (condition.size() != t.dim(0)) {
    throw invalid_argument(
        "a vector condition must have an entry for each row of t, got shapes {} and {}",
        condition.shape(), t.shape());
  }
  const Value column = condition.reshaped(condition.shape() + Shape(t.rank() - 1, 1));
  run_elementwise(c, Elementwise::kSelect, {&column, &t, &e}, t.shape());
}

Gradients select_gradient(const GradientContext& c) {
  const Tensor condition = c.input(0);
  const Tensor dy = c.output_gradient(0);
  const Tensor none = zeros_like(dy);
  return {Gradient(), c.needs(1) ? op("Select", {condition, dy, none}) : Tensor(),
          c.needs(2) ? op("Select", {condition, none, dy}) : Tensor()};
}

Gradients select_v2_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return broadcast_gradients(c, [&](int i) {
    if (i == 0) return Tensor();
    return i == 1 ? where(c.input(0), dy, 0) : where(c.input(0), 0, dy);
  });
}

void clip_kernel(KernelContext& c) {
  for (const int i : {1, 2}) {
    if (c.input(i).rank() != 0 && c.input(i).shape() != c.input(0).shape()) {
      throw invalid_argument("{} must be a scalar or have the shape of t, {}, got {}",
                             i == 1 ? "clip_value_min" : "clip_value_max", c.input(0).shape(),
                             c.input(i).shape());
    }
  }
  run_elementwise(c, Elementwise::kClipByValue);
}

Gradients clip_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const Tensor is_below = c.input(0) < c.input(1);
  const Tensor is_above = c.input(0) > c.input(2);
  return broadcast_gradients(c, [&](int i) {
    return i == 0 ? where(logical_or(is_below, is_above), 0, dy)
                  : where(i == 1 ? is_below : is_above, dy, 0);
  });
}

OpBuilder choice(OpBuilder builder) {
  return builder.input("condition: bool")
      .input("t: T")
      .input("e: T")
      .output("output: T")
      .attr("T: type");
}

}  // namespace

void register_select_ops(OpRegistry& registry) {
  choice(registry.add("Select"))
      .shape(select_shape)
      .kernel(select_kernel)
      .gradient(select_gradient, {.inputs = {0}});
  choice(add_elementwise(registry, "SelectV2")).gradient(select_v2_gradient, {.inputs = {0}});
  registry.add("ClipByValue")
      .input("t: T")
      .input("clip_value_min: T")
      .input("clip_value_max: T")
      .output("output: T")
      .attr(kNumbers)
      .shape(unchanged_shape)
      .kernel(clip_kernel)
      .gradient(clip_gradient, kKeepsInputs);
}

}  // namespace brook::ops::math
