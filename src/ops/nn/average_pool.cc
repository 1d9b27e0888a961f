// AvgPool and AvgPool3D, and their gradients.

#include "compute/nn/pooling.h"
#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

Attrs pool_attrs(const GradientContext& c) {
  return c.attrs().only({"ksize", "strides", "padding", "data_format"});
}

void average_pool_shape(ShapeContext& c) {
  c.set_output(0, SizedWindow(c.attrs()).static_output_shape(c.input(0)));
}

struct AveragePool : SizedWindow {
  explicit AveragePool(const Attrs& attrs) : SizedWindow(attrs) {}

  void operator()(KernelContext& c) const {
    const Value& x = c.input(0);
    c.set_output(0, compute::average_pool(over(x.shape()), x).reshaped(output_shape(x.shape())));
  }
};

Gradients average_pool_gradient(const GradientContext& c) {
  return {op(c.op() + "Grad", {c.input_shape(0), c.output_gradient(0)}, pool_attrs(c))};
}

void average_pool_grad_shape(ShapeContext& c) {
  c.set_output(0, c.input_as_shape(0).with_rank(SizedWindow(c.attrs()).sliding().rank()));
}

struct AveragePoolGrad : SizedWindow {
  explicit AveragePoolGrad(const Attrs& attrs) : SizedWindow(attrs) {}

  void operator()(KernelContext& c) const {
    const Shape input = shape_vector(c.input(0), "orig_input_shape");
    require_output_shape(c.input(1), "grad", output_shape(input));
    c.set_output(0, compute::average_pool_gradient(over(input), c.input(1)).reshaped(input));
  }
};

Gradients average_pool_grad_gradient(const GradientContext& c) {
  const std::string_view forward = c.op() == "AvgPoolGrad" ? "AvgPool" : "AvgPool3D";
  return {{}, op(forward, {c.output_gradient(0)}, pool_attrs(c))};
}

void finish(OpBuilder& op, int rank) {
  data_format_attr(window_attrs(op.output("output: T"), rank), rank)
      .attr("T: {half, bfloat16, float, double}");
}

}  // namespace

void register_average_pool_ops(OpRegistry& registry) {
  for (const int rank : {4, 5}) {
    const std::string name = rank == 4 ? "AvgPool" : "AvgPool3D";
    finish(registry.add(name)
               .input(rank == 4 ? "value: T" : "input: T")
               .shape(average_pool_shape)
               .kernel<AveragePool>()
               .gradient(average_pool_gradient),
           rank);
    finish(registry.add(name + "Grad")
               .input("orig_input_shape: int32")
               .input("grad: T")
               .shape(average_pool_grad_shape)
               .kernel<AveragePoolGrad>()
               .gradient(average_pool_grad_gradient),
           rank);
  }
}

}  // namespace brook::ops
