// Dilation2D, and the ops for its two gradients.

#include "compute/nn/dilation.h"

#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

using Pass = compute::ConvolutionPass;

Sliding read_sliding(const Attrs& attrs) {
  Sliding sliding(attrs, 4, attrs["strides"].as_ints());
  sliding.require_spatial_only();
  return sliding;
}

void dilation_shape(ShapeContext& c) {
  const Sliding sliding = read_sliding(c.attrs());
  const Shape x = c.input(0).with_rank(4).dims();
  const Shape filter = c.input(1).with_rank(3).dims();
  c.set_output(0, {x[0], sliding.output_size(1, x[1], filter[0]),
                   sliding.output_size(2, x[2], filter[1]), merge_dims(x[3], filter[2])});
}

void dilation(Pass pass, KernelContext& c) {
  const Value& x = c.input(0);
  const Value& filter = c.input(1);
  require_rank(x, 4, "input");
  require_rank(filter, 3, "filter");
  if (filter.dim(2) != x.dim(3) || filter.dim(0) == 0 || filter.dim(1) == 0) {
    throw invalid_argument("the filter must have some pixels and the input's {} channels, got {}",
                           x.dim(3), filter.shape());
  }
  const Sliding sliding = read_sliding(c.attrs());
  const compute::Window window{
      x.dim(0),
      {sliding.along(1, x.dim(1), filter.dim(0)), sliding.along(2, x.dim(2), filter.dim(1))},
      x.dim(3)};
  const Value dy = pass == Pass::kOutput ? Value() : c.input(2);
  if (dy.defined()) require_output_shape(dy, "out_backprop", window.output_shape());
  c.set_output(0, compute::dilate(pass, window, x, filter, dy));
}

Gradients dilation_gradient(const GradientContext& c) {
  const Attrs attrs = c.attrs().only({"strides", "rates", "padding"});
  const Operands inputs = {c.input(0), c.input(1), c.output_gradient(0)};
  return {c.needs(0) ? op("Dilation2DBackpropInput", inputs, attrs) : Tensor(),
          c.needs(1) ? op("Dilation2DBackpropFilter", inputs, attrs) : Tensor()};
}

template <Pass kPass>
OpBuilder add(OpRegistry& registry, std::string_view name, std::string_view output) {
  OpBuilder op = registry.add(name);
  op.input("input: T").input("filter: T").output(output).attr("T: {realnumbertype}");
  if (kPass != Pass::kOutput) op.input("out_backprop: T");
  op.attr("strides: list(int) >= 4").attr("rates: list(int) >= 4");
  return padding_attrs(op, false).kernel([](KernelContext& c) { dilation(kPass, c); });
}

}  // namespace

void register_dilation_ops(OpRegistry& registry) {
  add<Pass::kOutput>(registry, "Dilation2D", "output: T")
      .shape(dilation_shape)
      .gradient(dilation_gradient, {.inputs = {0, 1}});
  add<Pass::kInputGradient>(registry, "Dilation2DBackpropInput", "in_backprop: T")
      .shape(unchanged_shape);
  add<Pass::kFilterGradient>(registry, "Dilation2DBackpropFilter", "filter_backprop: T")
      .shape([](ShapeContext& c) { c.set_output(0, c.input(1)); });
}

}  // namespace brook::ops
