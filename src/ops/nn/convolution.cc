// Conv2D, Conv3D and DepthwiseConv2dNative, each with the ops for its two gradients.

#include "ops/nn/convolution.h"

#include <optional>

#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

using Pass = compute::ConvolutionPass;

enum class Kind { k2D, k3D, kDepthwise };

// What tells the ops of this family apart. Their inputs are (input, filter) and, for a gradient,
// the output's gradient.
struct Form {
  Kind kind;
  Pass pass;
  // Whether the tensor whose gradient is wanted is given as a vector of sizes, or as itself.
  bool by_sizes = true;

  int rank() const { return kind == Kind::k3D ? 5 : 4; }
  bool takes_sizes(int input) const {
    return by_sizes && pass == (input == 0 ? Pass::kInputGradient : Pass::kFilterGradient);
  }
};

Sliding read_sliding(const Form& form, const Attrs& attrs) {
  Sliding sliding(attrs, form.rank(), attrs["strides"].as_ints());
  sliding.require_spatial_only();
  return sliding;
}

// Conv2DBackpropInput may be given the height and width alone.
Shape with_batch_and_channels(const Sliding& sliding, Shape sizes, int64_t batch,
                              int64_t channels) {
  sizes.insert(0, batch);
  sizes.insert(sliding.channel_axis(), channels);
  return sizes;
}

PartialShape static_output_shape(const Form& form, const Sliding& sliding, const ShapeContext& c) {
  Shape shape = c.input(0).with_rank(form.rank()).dims();
  const PartialShape filter = c.input(1).with_rank(form.rank());
  for (int i = 0; i < form.rank() - 2; ++i) {
    const int axis = sliding.spatial_axis(i);
    shape[axis] = sliding.output_size(axis, shape[axis], filter.dim(i));
  }
  int64_t& channels = shape[sliding.channel_axis()];
  if (form.kind == Kind::kDepthwise) {
    channels = PartialShape{merge_dims(channels, filter.dim(-2)), filter.dim(-1)}.num_elements();
  } else {
    channels = filter.dim(-1);
  }
  return shape;
}

void convolution_shape(const Form& form, ShapeContext& c) {
  const Sliding sliding = read_sliding(form, c.attrs());
  if (form.pass == Pass::kOutput) return c.set_output(0, static_output_shape(form, sliding, c));
  const int wanted = form.pass == Pass::kInputGradient ? 0 : 1;
  PartialShape shape = form.by_sizes ? c.input_as_shape(wanted) : c.input(wanted);
  if (form.kind == Kind::k2D && form.takes_sizes(0) && shape.rank() == 2) {
    shape = with_batch_and_channels(sliding, shape.dims(), c.input(2).dim(0), c.input(1).dim(-2));
  }
  c.set_output(0, shape.with_rank(form.rank()));
}

// Sets the groups and the output channels.
void match_channels(const Form& form, const Shape& filter, compute::Convolution& convolution) {
  const int64_t channels = convolution.window.channels;
  const int64_t inputs = filter[form.rank() - 2];
  const int64_t outputs = filter.back();
  if (form.kind == Kind::kDepthwise || inputs == 0) {
    if (inputs != channels) {
      throw invalid_argument("the input has {} channels, but the filter, of shape {}, is for {}",
                             channels, filter, inputs);
    }
  } else if (channels == 0 || channels % inputs != 0) {
    throw invalid_argument(
        "the input has {} channels, which is no multiple of the {} of the filter, of shape {}",
        channels, inputs, filter);
  }
  if (form.kind == Kind::kDepthwise) {
    convolution.groups = std::max(int64_t{1}, channels);
    convolution.output_channels = checked_multiply(channels, outputs);
    return;
  }
  convolution.groups = inputs == 0 ? 1 : channels / inputs;
  convolution.output_channels = outputs;
  if (outputs % convolution.groups != 0) {
    throw invalid_argument("the filter's {} output channels do not divide into {} groups", outputs,
                           convolution.groups);
  }
}

void require_shape_rank(const Form& form, const Shape& shape, std::string_view name) {
  if (shape.rank() != form.rank()) {
    throw invalid_argument("{} must have rank {}, got shape {}", name, form.rank(), shape);
  }
}

compute::Convolution describe(const Form& form, const Sliding& sliding, DType dtype,
                              const Shape& input, const Shape& filter) {
  require_shape_rank(form, filter, "the filter");
  require_shape_rank(form, input, "the input");
  if (form.pass == Pass::kOutput && form.kind != Kind::kDepthwise && filter.num_elements() == 0) {
    throw invalid_argument("the filter must not be empty, got shape {}", filter);
  }
  compute::Convolution convolution{
      .dtype = dtype,
      .window = {.batch = input[0], .channels = input[sliding.channel_axis()]},
      .channels_first = sliding.channels_first()};
  for (int i = 0; i < form.rank() - 2; ++i) {
    const int axis = sliding.spatial_axis(i);
    convolution.window.axes.push_back(sliding.along(axis, input[axis], filter[i]));
  }
  match_channels(form, filter, convolution);
  return convolution;
}

class ConvolutionKernel {
 public:
  ConvolutionKernel(const Form& form, const Attrs& attrs)
      : form_(form), sliding_(read_sliding(form, attrs)) {}

  void operator()(KernelContext& c) {
    Shape input = given_shape(c, 0, "input_sizes");
    const Shape filter = given_shape(c, 1, "filter_sizes");
    require_shape_rank(form_, filter, "the filter");
    if (form_.kind == Kind::k2D && form_.takes_sizes(0) && input.rank() == 2) {
      require_shape_rank(form_, c.input(2).shape(), "out_backprop");
      input = with_batch_and_channels(sliding_, input, c.input(2).dim(0), filter[2]);
    }
    if (!plan_ || input != input_ || filter != filter_) plan(c.output_dtype(0), input, filter);

    if (form_.pass == Pass::kOutput) return c.set_output(0, plan_->run(c.input(0), c.input(1)));
    require_output_shape(c.input(2), "out_backprop", output_);
    c.set_output(0, form_.pass == Pass::kInputGradient
                        ? plan_->run(c.input(2), c.input(1))
                        : plan_->run(c.input(0), c.input(2)).reshaped(filter));
  }

 private:
  Shape given_shape(const KernelContext& c, int input, std::string_view name) const {
    return form_.takes_sizes(input) ? shape_vector(c.input(input), name) : c.input(input).shape();
  }

  void plan(DType dtype, const Shape& input, const Shape& filter) {
    const compute::Convolution convolution = describe(form_, sliding_, dtype, input, filter);
    plan_.emplace(convolution, form_.pass);
    input_ = input;
    filter_ = filter;
    output_ = convolution.output_shape();
  }

  Form form_;
  Sliding sliding_;
  // The plan for the shapes last seen.
  std::optional<compute::ConvolutionPlan> plan_;
  Shape input_;
  Shape filter_;
  Shape output_;
};

// A convolution is linear in each of its three tensors, so the gradient of any of the three ops is
// the other two, with the incoming gradient in place of the op's own result.
Gradients convolution_gradient(const Form& form, const GradientContext& c) {
  static constexpr std::string_view kNames[][3] = {
      {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"},
      {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"},
      {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
       "DepthwiseConv2dNativeBackpropFilter"}};
  const std::string_view* names = kNames[static_cast<int>(form.kind)];
  const Attrs attrs = c.attrs().only(
      {"strides", "padding", "explicit_paddings", "data_format", "dilations", "use_cudnn_on_gpu"});
  const int result = form.pass == Pass::kOutput ? 2 : (form.pass == Pass::kInputGradient ? 0 : 1);
  const Tensor incoming = c.output_gradient(0);
  const auto operand = [&](int i) { return i == result ? incoming : c.input(i); };

  Gradients gradients(c.num_inputs());
  if (result != 0 && c.needs(0)) {
    gradients[0] = op(names[1], {c.input_shape(0), operand(1), operand(2)}, attrs);
  }
  if (result != 1 && c.needs(1)) {
    gradients[1] = op(names[2], {operand(0), c.input_shape(1), operand(2)}, attrs);
  }
  if (result != 2 && c.needs(2)) gradients[2] = op(names[0], {operand(0), operand(1)}, attrs);
  return gradients;
}

OpBuilder declare(OpRegistry& registry, std::string_view name, const Form& form) {
  const bool is_3d = form.kind == Kind::k3D;
  const bool is_first_3d = is_3d && !form.by_sizes;
  OpBuilder op = registry.add(name);
  const std::string_view sizes = is_3d ? "input_sizes: Tshape" : "input_sizes: int32";
  op.input(form.takes_sizes(0) ? sizes : "input: T");
  op.input(form.takes_sizes(1) ? "filter_sizes: int32" : "filter: T");
  if (form.pass != Pass::kOutput) op.input("out_backprop: T");
  op.output("output: T");
  if (form.kind == Kind::k2D && form.pass != Pass::kFilterGradient) {
    op.attr("T: {half, bfloat16, float, double, int32}");
  } else {
    op.attr(is_first_3d ? "T: {half, float, double}" : "T: {half, bfloat16, float, double}");
  }
  op.attr(is_3d ? "strides: list(int) >= 5" : "strides: list(int)");
  if (form.kind == Kind::k2D) op.attr("use_cudnn_on_gpu: bool = true");
  padding_attrs(op, !is_3d);
  if (!is_first_3d) data_format_attr(op, form.rank());
  op.attr(is_3d ? "dilations: list(int) = [1, 1, 1, 1, 1]" : "dilations: list(int) = [1, 1, 1, 1]");
  if (is_3d && form.takes_sizes(0)) op.attr("Tshape: {int32, int64} = int32");
  return op;
}

template <Kind kKind, Pass kPass, bool kBySizes = true>
void add(OpRegistry& registry, std::string_view name) {
  static constexpr Form kForm{kKind, kPass, kBySizes};
  struct Kernel : ConvolutionKernel {
    explicit Kernel(const Attrs& attrs) : ConvolutionKernel(kForm, attrs) {}
  };
  OpBuilder op = declare(registry, name, kForm);
  op.shape([](ShapeContext& c) { convolution_shape(kForm, c); });
  op.kernel<Kernel>();
  op.gradient([](const GradientContext& c) { return convolution_gradient(kForm, c); },
              {.inputs = IndexSet::all()});
}

}  // namespace

compute::Convolution describe_convolution(std::string_view op, const Attrs& attrs,
                                          const Shape& input, const Shape& filter) {
  const Kind kind = op == "Conv2D" ? Kind::k2D : op == "Conv3D" ? Kind::k3D : Kind::kDepthwise;
  const Form form{kind, Pass::kOutput};
  return describe(form, read_sliding(form, attrs), attrs["T"].as_type(), input, filter);
}

void register_convolution_ops(OpRegistry& registry) {
  add<Kind::k2D, Pass::kOutput>(registry, "Conv2D");
  add<Kind::k2D, Pass::kInputGradient>(registry, "Conv2DBackpropInput");
  add<Kind::k2D, Pass::kFilterGradient>(registry, "Conv2DBackpropFilter");
  add<Kind::k2D, Pass::kInputGradient, false>(registry, "Conv2DBackpropInputV2");
  add<Kind::k2D, Pass::kFilterGradient, false>(registry, "Conv2DBackpropFilterV2");
  add<Kind::k3D, Pass::kOutput>(registry, "Conv3D");
  add<Kind::k3D, Pass::kInputGradient, false>(registry, "Conv3DBackpropInput");
  add<Kind::k3D, Pass::kFilterGradient, false>(registry, "Conv3DBackpropFilter");
  add<Kind::k3D, Pass::kInputGradient>(registry, "Conv3DBackpropInputV2");
  add<Kind::k3D, Pass::kFilterGradient>(registry, "Conv3DBackpropFilterV2");
  add<Kind::kDepthwise, Pass::kOutput>(registry, "DepthwiseConv2dNative");
  add<Kind::kDepthwise, Pass::kInputGradient>(registry, "DepthwiseConv2dNativeBackpropInput");
  add<Kind::kDepthwise, Pass::kFilterGradient>(registry, "DepthwiseConv2dNativeBackpropFilter");
}

}  // namespace brook::ops
