// MaxPool in all its forms. Given where the maxima are, each Grad op is a scatter and each GradGrad
// op a gather, so either is the gradient of the other.

#include <limits>
#include <optional>

#include "compute/cast.h"
#include "compute/nn/pooling.h"
#include "compute/nn/window_kernels.h"
#include "ops/nn/families.h"
#include "ops/nn/sliding.h"

namespace brook::ops {
namespace {

// The V2 ops take `ksize` and `strides` as their last two inputs.
bool has_window_attrs(const Attrs& attrs) { return attrs.find("ksize") != nullptr; }

// The ops with an argmax pool each channel apart, whatever their attrs say, as in TensorFlow.
SizedWindow window_from_attrs(const Attrs& attrs) {
  const SizedWindow given(attrs);
  if (attrs.find("Targmax") == nullptr) return given;
  Dims sizes = given.sizes();
  Dims strides(attrs["strides"].as_ints());
  sizes.back() = strides.back() = 1;
  return {attrs, 4, sizes, strides};
}

SizedWindow window_from_inputs(const Attrs& attrs, const Value& sizes, const Value& strides) {
  return {attrs, 4, int_vector(sizes, "ksize"), int_vector(strides, "strides")};
}

PartialShape pooled_shape(const ShapeContext& c) {
  if (has_window_attrs(c.attrs()))
    return window_from_attrs(c.attrs()).static_output_shape(c.input(0));
  const std::optional<Value> sizes = c.constant(c.num_inputs() - 2);
  const std::optional<Value> strides = c.constant(c.num_inputs() - 1);
  if (!sizes || !strides) return PartialShape::unknown(4);
  return window_from_inputs(c.attrs(), *sizes, *strides).static_output_shape(c.input(0));
}

void max_pool_shape(ShapeContext& c) {
  const PartialShape shape = pooled_shape(c);
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, shape);
}

// What every kernel here starts from.
struct Pooling {
  compute::Window window;
  Shape output;
};

class MaxPoolKernel {
 public:
  using Body = void (*)(KernelContext&, const Pooling&);

  MaxPoolKernel(const Attrs& attrs, Body body) : body_(body) {
    if (has_window_attrs(attrs)) fixed_ = window_from_attrs(attrs);
  }

  void operator()(KernelContext& c) const {
    const int count = c.num_inputs();
    const SizedWindow window =
        fixed_ ? *fixed_ : window_from_inputs(c.attrs(), c.input(count - 2), c.input(count - 1));
    const Shape& input = c.input(0).shape();
    body_(c, {window.over(input), window.output_shape(input)});
  }

 private:
  Body body_;
  std::optional<SizedWindow> fixed_;
};

template <MaxPoolKernel::Body kBody>
struct KernelWith : MaxPoolKernel {
  explicit KernelWith(const Attrs& attrs) : MaxPoolKernel(attrs, kBody) {}
};

void max_pool(KernelContext& c, const Pooling& p) {
  c.set_output(0, compute::max_pool(p.window, c.input(0)).reshaped(p.output));
}

void max_pool_grad(KernelContext& c, const Pooling& p) {
  require_output_shape(c.input(1), "orig_output", p.output);
  require_output_shape(c.input(2), "grad", p.output);
  const Value& x = c.input(0);
  const Value& dy = c.input(2);
  if (x.dtype() == DType::kFloat32 && dy.dtype() == x.dtype() && x.size() > 0 &&
      compute::covers_input_once(p.window)) {
    Value& dx = c.reuse_input_or_allocate({0}, 0, x.shape());
    return compute::spread_windows_once(compute::Fold::kMax, p.window, dy, x, dx);
  }
  c.set_output(0, compute::max_pool_gradient(p.window, x, dy).reshaped(x.shape()));
}

// Without explicit padding, an empty input has an empty output.
Value maxima_of(const Value& x, const Pooling& p) {
  if (x.size() == 0) return Value::zeros(DType::kInt64, p.output);
  return compute::max_pool_indices(p.window, x).reshaped(p.output);
}

void max_pool_grad_grad(KernelContext& c, const Pooling& p) {
  require_output_shape(c.input(1), "orig_output", p.output);
  require_same_shape(c.input(2), "grad", c.input(0), "orig_input");
  if (c.input(0).size() == 0) return c.set_output(0, Value::zeros(c.output_dtype(0), p.output));
  c.set_output(0, compute::take_elements(c.input(2), maxima_of(c.input(0), p)));
}

bool counts_batch(const KernelContext& c) { return c.attrs()["include_batch_in_index"].as_bool(); }

void max_pool_with_argmax(KernelContext& c, const Pooling& p) {
  const Value& x = c.input(0);
  Value indices = maxima_of(x, p);
  c.set_output(0, compute::take_elements(x, indices));
  if (!counts_batch(c) && x.size() > 0) {
    indices.make_unique();
    for (int64_t& index : indices.mutable_elements<int64_t>()) index %= x.size() / x.dim(0);
  }
  c.set_output(1, compute::cast(indices, c.output_dtype(1)));
}

// The `argmax` input, as checked indices into the whole batch.
Value given_maxima(const KernelContext& c, const Pooling& p) {
  const Value& x = c.input(0);
  require_output_shape(c.input(2), "argmax", p.output);
  Value indices = compute::cast(c.input(2), DType::kInt64);
  if (indices.size() == 0) return indices;
  indices.make_unique();
  const int64_t images = counts_batch(c) ? 1 : x.dim(0);
  const int64_t limit = x.size() / images;
  const int64_t per_image = indices.size() / images;
  for (int64_t i = 0; i < indices.size(); ++i) {
    int64_t& index = indices.mutable_data<int64_t>()[i];
    if (index < 0 || index >= limit) {
      throw invalid_argument("argmax holds {}, which is not in [0, {})", index, limit);
    }
    index += i / per_image * limit;
  }
  return indices;
}

void max_pool_grad_with_argmax(KernelContext& c, const Pooling& p) {
  require_output_shape(c.input(1), "grad", p.output);
  c.set_output(0, compute::sum_at_elements(c.input(0).shape(), given_maxima(c, p), c.input(1)));
}

void max_pool_grad_grad_with_argmax(KernelContext& c, const Pooling& p) {
  require_same_shape(c.input(1), "grad", c.input(0), "input");
  c.set_output(0, compute::take_elements(c.input(1), given_maxima(c, p)));
}

// Applies the op of the same version as that of `c`, where `order` is "Grad" or "GradGrad".
Tensor sibling(const GradientContext& c, std::string_view order, Operands inputs,
               const Attrs& attrs) {
  if (has_window_attrs(c.attrs())) {
    const bool is_3d = c.op().starts_with("MaxPool3D");
    return op(format("MaxPool{}{}", is_3d ? "3D" : "", order), inputs, attrs);
  }
  inputs.push_back(c.input(c.num_inputs() - 2));
  inputs.push_back(c.input(c.num_inputs() - 1));
  return op(format("MaxPool{}V2", order), inputs, attrs);
}

Attrs pool_attrs(const GradientContext& c) {
  return c.attrs().only({"ksize", "strides", "padding", "explicit_paddings", "data_format",
                         "include_batch_in_index"});
}

Gradients max_pool_gradient(const GradientContext& c) {
  return {sibling(c, "Grad", {c.input(0), c.output(0), c.output_gradient(0)}, pool_attrs(c))};
}

// The places of the maxima do not move with a small change of the input.
Gradient flat(const GradientContext& c, int input) {
  return c.needs(input) ? zeros(c.input_shape(input), c.input_dtype(input)) : Tensor();
}

Gradients max_pool_grad_gradient(const GradientContext& c) {
  Tensor x = c.input(0);
  Tensor incoming = c.output_gradient(0);
  Attrs attrs = pool_attrs(c);
  if (attrs["padding"].as_string() == "EXPLICIT") {  // Which MaxPoolGradGrad does not have.
    const Tensor paddings = tensor(attrs["explicit_paddings"].as_ints(), {4, 2});
    x = pad(x, paddings, -std::numeric_limits<double>::infinity());
    incoming = pad(incoming, paddings);
    attrs.set("padding", "VALID");
  }
  attrs.erase("explicit_paddings");
  const DType dtype = incoming.dtype();  // MaxPool3DGrad alone allows the input another.
  const Tensor gathered =
      sibling(c, "GradGrad", {cast(x, dtype), cast(c.input(1), dtype), incoming}, attrs);
  return {flat(c, 0), flat(c, 1), gathered};
}

Gradients max_pool_grad_grad_gradient(const GradientContext& c) {
  return {flat(c, 0), flat(c, 1),
          sibling(c, "Grad", {c.input(0), c.input(1), c.output_gradient(0)}, pool_attrs(c))};
}

Gradients with_argmax_gradient(const GradientContext& c) {
  return {
      op("MaxPoolGradWithArgmax", {c.input(0), c.output_gradient(0), c.output(1)}, pool_attrs(c))};
}

Gradients grad_with_argmax_gradient(const GradientContext& c) {
  const std::string_view other =
      c.op() == "MaxPoolGradWithArgmax" ? "MaxPoolGradGradWithArgmax" : "MaxPoolGradWithArgmax";
  return {flat(c, 0), op(other, {c.input(0), c.output_gradient(0), c.input(2)}, pool_attrs(c))};
}

constexpr std::string_view kPoolTypes =
    "T: {half, bfloat16, float, double, int32, int64, uint8, int16, int8, uint16} = float";
constexpr std::string_view kPoolFormats = "data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'";

OpBuilder add_forward(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("input: T")
      .output("output: T")
      .shape(max_pool_shape)
      .kernel<KernelWith<max_pool>>()
      .gradient(max_pool_gradient, {.inputs = IndexSet::all(), .outputs = {0}});
}

OpBuilder add_backward(OpRegistry& registry, std::string_view name, std::string_view type = "T") {
  OpBuilder op = registry.add(name);
  op.input(format("orig_input: {}", type)).input(format("orig_output: {}", type)).input("grad: T");
  op.output("output: T");
  const Keeps keeps = {.inputs = {0, 1, 3, 4}};
  if (name.find("GradGrad") != std::string_view::npos) {
    return op.shape(max_pool_shape)
        .kernel<KernelWith<max_pool_grad_grad>>()
        .gradient(max_pool_grad_grad_gradient, keeps);
  }
  return op.shape(unchanged_shape)
      .kernel<KernelWith<max_pool_grad>>()
      .gradient(max_pool_grad_gradient, keeps);
}

OpBuilder with_attrs(OpBuilder op, int rank, bool allows_explicit_padding = false) {
  return data_format_attr(window_attrs(op, rank, allows_explicit_padding), rank);
}

OpBuilder with_inputs(OpBuilder op) {
  return padding_attrs(op.input("ksize: int32").input("strides: int32"), false);
}

void register_argmax_ops(OpRegistry& registry) {
  registry.add("MaxPoolWithArgmax")
      .input("input: T")
      .output("output: T")
      .output("argmax: Targmax")
      .attr("ksize: list(int) >= 4")
      .attr("strides: list(int) >= 4")
      .attr("Targmax: {int32, int64} = int64")
      .attr("padding: {'SAME', 'VALID'}")
      .attr("include_batch_in_index: bool = false")
      .attr("T: {realnumbertype}")
      .shape(max_pool_shape)
      .kernel<KernelWith<max_pool_with_argmax>>()
      .gradient(with_argmax_gradient, {.inputs = {0}, .outputs = {1}});
  const auto add = [&](std::string_view name) {
    OpBuilder op = registry.add(name);
    op.input("input: T").input("grad: T").input("argmax: Targmax").output("output: T");
    return window_attrs(op, 4)
        .attr("include_batch_in_index: bool = false")
        .attr("Targmax: {int32, int64}")
        .attr("T: {realnumbertype}")
        .gradient(grad_with_argmax_gradient, {.inputs = {0, 2}});
  };
  add("MaxPoolGradWithArgmax")
      .shape(unchanged_shape)
      .kernel<KernelWith<max_pool_grad_with_argmax>>();
  add("MaxPoolGradGradWithArgmax")
      .shape(max_pool_shape)
      .kernel<KernelWith<max_pool_grad_grad_with_argmax>>();
}

}  // namespace

void register_max_pool_ops(OpRegistry& registry) {
  window_attrs(add_forward(registry, "MaxPool").attr(kPoolTypes), 4, true).attr(kPoolFormats);
  with_attrs(add_backward(registry, "MaxPoolGrad"), 4, true).attr("T: {realnumbertype} = float");
  with_attrs(add_backward(registry, "MaxPoolGradGrad"), 4).attr("T: {realnumbertype}");

  with_inputs(add_forward(registry, "MaxPoolV2").attr(kPoolTypes)).attr(kPoolFormats);
  OpBuilder grad = with_inputs(add_backward(registry, "MaxPoolGradV2"));
  data_format_attr(grad, 4).attr("T: {realnumbertype} = float");
  OpBuilder grad_grad = with_inputs(add_backward(registry, "MaxPoolGradGradV2"));
  data_format_attr(grad_grad, 4).attr("T: {realnumbertype}");

  with_attrs(add_forward(registry, "MaxPool3D"), 5).attr("T: {half, bfloat16, float}");
  with_attrs(add_backward(registry, "MaxPool3DGrad", "TInput"), 5)
      .attr("T: {half, bfloat16, float} = float")
      .attr("TInput: {half, bfloat16, float} = float");
  with_attrs(add_backward(registry, "MaxPool3DGradGrad"), 5).attr("T: {realnumbertype}");

  register_argmax_ops(registry);
}

}  // namespace brook::ops
