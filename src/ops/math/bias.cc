// Adding a value for each channel.

#include "compute/reduce.h"
#include "ops/math/elementwise.h"

namespace brook::ops::math {
namespace {

bool is_channels_first(const Attrs& attrs) {
  const AttrValue* format = attrs.find("data_format");
  return format != nullptr && format->as_string() == "NCHW";
}

int channel_axis(bool channels_first, int rank) { return channels_first ? 1 : rank - 1; }

void bias_add_shape(ShapeContext& c) {
  const PartialShape value = c.input(0).with_rank_at_least(2);
  const int64_t channels = c.input(1).with_rank(1).dim(0);
  if (!value.has_rank()) return;
  Shape dims = value.dims();
  int64_t& size = dims[channel_axis(is_channels_first(c.attrs()), dims.rank())];
  size = merge_dims(size, channels);
  c.set_output(0, dims);
}

class BiasAddKernel {
 public:
  explicit BiasAddKernel(const Attrs& attrs) : channels_first_(is_channels_first(attrs)) {}

  void operator()(KernelContext& c) const {
    const Value& value = c.input(0);
    const Value& bias = c.input(1);
    require_rank_at_least(value, 2, "value");
    require_rank(bias, 1, "bias");
    const int axis = channel_axis(channels_first_, value.rank());
    if (bias.size() != value.dim(axis)) {
      throw invalid_argument(
          "bias must have an entry for each channel, but has {} where axis {} of shape {} has {}",
          bias.size(), axis, value.shape(), value.dim(axis));
    }
    if (!channels_first_)
      return run_elementwise(c, Elementwise::kAdd, {&value, &bias}, value.shape());
    const Value planes = bias.reshaped(bias.shape() + Shape(value.rank() - 2, 1));
    run_elementwise(c, Elementwise::kAdd, {&value, &planes}, value.shape());
  }

 private:
  bool channels_first_;
};

Gradients bias_add_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  return {dy, c.needs(1) ? op("BiasAddGrad", {dy}, c.attrs().only({"data_format"})) : Tensor()};
}

void bias_add_grad_shape(ShapeContext& c) {
  c.set_output(0, {c.input(0).with_rank_at_least(2).dim(is_channels_first(c.attrs()) ? 1 : -1)});
}

class BiasAddGradKernel {
 public:
  explicit BiasAddGradKernel(const Attrs& attrs) : channels_first_(is_channels_first(attrs)) {}

  void operator()(KernelContext& c) const {
    const Value& dy = c.input(0);
    require_rank_at_least(dy, 2, "out_backprop");
    const int kept = channel_axis(channels_first_, dy.rank());
    Dims others;
    for (int axis = 0; axis < dy.rank(); ++axis) {
      if (axis != kept) others.push_back(axis);
    }
    c.set_output(0, compute::reduce(compute::Reduction::kSum, dy, others).reshaped({dy.dim(kept)}));
  }

 private:
  bool channels_first_;
};

Gradients bias_add_grad_gradient(const GradientContext& c) {
  const Tensor blank = zeros(c.input_shape(0), c.input_dtype(0));
  return {op("BiasAdd", {blank, c.output_gradient(0)}, c.attrs().only({"data_format"}))};
}

}  // namespace

void register_bias_ops(OpRegistry& registry) {
  constexpr std::string_view kFormat = "data_format: {'NHWC', 'NCHW'} = 'NHWC'";
  const auto add = [&](std::string_view name) {
    return registry.add(name)
        .input("value: T")
        .input("bias: T")
        .output("output: T")
        .attr(kNumbers)
        .shape(bias_add_shape)
        .kernel<BiasAddKernel>()
        .gradient(bias_add_gradient);
  };
  add("BiasAdd").attr(kFormat);
  add("BiasAddV1");
  registry.add("BiasAddGrad")
      .input("out_backprop: T")
      .output("output: T")
      .attr(kNumbers)
      .attr(kFormat)
      .shape(bias_add_grad_shape)
      .kernel<BiasAddGradKernel>()
      .gradient(bias_add_grad_gradient);
}

}  // namespace brook::ops::math
