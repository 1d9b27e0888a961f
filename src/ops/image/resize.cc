// The resizes and ScaleAndTranslate. All are linear, so each is the gradient of its gradient.

#include <cmath>

#include "compute/cast.h"
#include "compute/image/resample.h"
#include "ops/image/families.h"
#include "ops/image/sizes.h"

namespace brook::ops {
namespace {

using compute::AxisTaps;
using compute::Interpolation;

// The taps along axis 0 (the height) or 1 (the width).
using TapRule = AxisTaps (*)(const KernelContext&, int axis, int64_t input, int64_t output);

template <Interpolation kInterpolation>
AxisTaps interpolated(const KernelContext& c, int /*axis*/, int64_t input, int64_t output) {
  const AttrValue* centers = c.attrs().find("half_pixel_centers");
  const compute::Resizing resizing{kInterpolation, c.attrs()["align_corners"].as_bool(),
                                   centers != nullptr && centers->as_bool()};
  if (resizing.align_corners && resizing.half_pixel_centers) {
    throw invalid_argument("align_corners and half_pixel_centers must not both be set");
  }
  return compute::resize_taps(resizing, input, output);
}

AxisTaps filtered(const KernelContext& c, int axis, int64_t input, int64_t output) {
  const std::string& name = c.attrs()["kernel_type"].as_string();
  const compute::SamplingFilter* filter = compute::find_sampling_filter(name);
  if (filter == nullptr) throw invalid_argument("there is no kernel_type '{}'", name);
  if (c.input(2).shape() != Shape{2} || c.input(3).shape() != Shape{2}) {
    throw invalid_argument("scale and translation must have shape [2], got {} and {}",
                           c.input(2).shape(), c.input(3).shape());
  }
  const float scale = c.input(2).data<float>()[axis];
  if (!(scale > 0)) throw invalid_argument("scale must be positive, got {}", scale);
  return compute::filter_taps(*filter, c.attrs()["antialias"].as_bool(), input, output, scale,
                              c.input(3).data<float>()[axis]);
}

constexpr TapRule kNearest = interpolated<Interpolation::kNearest>;
constexpr TapRule kLinear = interpolated<Interpolation::kLinear>;
constexpr TapRule kCubic = interpolated<Interpolation::kCubic>;

void resize_shape(ShapeContext& c) { set_sized_images(c, c.input(0).with_rank(4).dim(0), 1); }

void resize(KernelContext& c, TapRule rule) {
  const Value& images = c.input(0);
  require_images(images.shape(), "images");
  if (images.dim(3) == 0) throw invalid_argument("images must have a channel or more");
  const Shape size = height_and_width(c.input(1), "size");
  // Tried first, so that a size too large for memory fails before its taps are worked out.
  const Shape shape =
      Value(c.output_dtype(0), {images.dim(0), size[0], size[1], images.dim(3)}).shape();
  if (images.size() == 0) return c.set_output(0, Value(c.output_dtype(0), shape));
  const AxisTaps rows = rule(c, 0, images.dim(1), size[0]);
  const AxisTaps columns = rule(c, 1, images.dim(2), size[1]);
  const Value x = compute::cast(images, c.output_dtype(0));
  if (rule != filtered && shape == x.shape()) return c.set_output(0, x);
  c.set_output(0, (rule == kNearest ? compute::pick_pixels : compute::resample)(x, rows, columns));
}

void resize_grad(KernelContext& c, TapRule rule) {
  const Value& dy = c.input(0);
  require_images(dy.shape(), "grads");
  const Shape shape =
      rule == kNearest ? Shape{dy.dim(0)} + height_and_width(c.input(1), "size") + Shape{dy.dim(3)}
                       : c.input(1).shape();
  require_images(shape, "original_image");
  if (shape[0] != dy.dim(0) || shape[3] != dy.dim(3)) {
    throw invalid_argument("grads {} and original_image {} must agree in batch and channels",
                           dy.shape(), shape);
  }
  const auto wide = [](DType t) { return is_integer(t) ? DType::kFloat64 : arithmetic_dtype(t); };
  Value dx = Value::zeros(wide(c.output_dtype(0)), shape);
  if (dx.size() > 0) {
    // The precision of the products is that of TensorFlow's kernels.
    compute::add_resample_gradient(
        compute::cast(dy, rule == kCubic ? dx.dtype() : wide(dy.dtype())),
        rule(c, 0, shape[1], dy.dim(1)), rule(c, 1, shape[2], dy.dim(2)), dx);
  }
  c.set_output(0, compute::cast(dx, c.output_dtype(0)));
}

// Applies `name` to the incoming gradient, `second`, and any further inputs of `c`.
Tensor apply_sibling(const GradientContext& c, const std::string& name, const Tensor& second) {
  Operands inputs = {c.output_gradient(0), second};
  for (int i = 2; i < c.num_inputs(); ++i) inputs.push_back(c.input(i));
  const Attrs attrs =
      c.attrs().only({"align_corners", "half_pixel_centers", "kernel_type", "antialias"});
  return cast(op(name, inputs, attrs), c.input_dtype(0));
}

Tensor input_size(const GradientContext& c) { return slice(c.input_shape(0), {1}, {2}); }

Gradients resize_gradient(const GradientContext& c) {
  const DType dtype = c.input_dtype(0);
  if (!is_floating(dtype)) return {};
  if (c.op() == "ResizeNearestNeighbor") return {apply_sibling(c, c.op() + "Grad", input_size(c))};
  const DType wide = c.num_inputs() == 2 ? arithmetic_dtype(dtype) : DType::kFloat32;
  return {apply_sibling(c, c.op() + "Grad", cast(c.input(0), wide))};
}

Gradients resize_grad_gradient(const GradientContext& c) {
  return {apply_sibling(c, c.op().substr(0, c.op().rfind("Grad")), input_size(c))};
}

template <TapRule kRule>
OpBuilder add_resize(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("images: T")
      .input("size: int32")
      .output(kRule == kNearest ? "resized_images: T" : "resized_images: float")
      .attr("T: {int8, uint8, int16, uint16, int32, int64, half, float, double, bfloat16}")
      .shape(resize_shape)
      .kernel([](KernelContext& c) { resize(c, kRule); });
}

template <TapRule kRule>
void add_pair(OpRegistry& registry, const std::string& name, std::string_view gradient_types) {
  OpBuilder forward = add_resize<kRule>(registry, name);
  forward.gradient(resize_gradient, kRule == kNearest ? Keeps{} : Keeps{.inputs = {0, 2, 3}});
  OpBuilder backward = registry.add(name + "Grad");
  backward.input(kRule == kLinear || kRule == kCubic ? "grads: float" : "grads: T")
      .input(kRule == kNearest ? "size: int32" : "original_image: T")
      .output("output: T")
      .attr(gradient_types)
      .shape([](ShapeContext& c) {
        kRule == kNearest ? resize_shape(c) : c.set_output(0, c.input(1).with_rank(4));
      })
      .kernel([](KernelContext& c) { resize_grad(c, kRule); })
      .gradient(resize_grad_gradient, {.inputs = {2, 3}});
  for (OpBuilder op : {forward, backward}) {
    if (kRule == filtered) {
      op.input("scale: float").input("translation: float");
      op.attr("kernel_type: string = 'lanczos3'").attr("antialias: bool = true");
    } else {
      op.attr("align_corners: bool = false").attr("half_pixel_centers: bool = false");
    }
  }
}

}  // namespace

void register_resize_ops(OpRegistry& registry) {
  add_pair<kNearest>(registry, "ResizeNearestNeighbor",
                     "T: {uint8, int8, int32, half, float, double, bfloat16}");
  add_pair<kLinear>(registry, "ResizeBilinear", "T: {float, bfloat16, half, double}");
  add_pair<kCubic>(registry, "ResizeBicubic", "T: {float, double}");
  add_pair<filtered>(registry, "ScaleAndTranslate", "T: {float}");
  add_resize<interpolated<Interpolation::kArea>>(registry, "ResizeArea")
      .attr("align_corners: bool = false");
}

}  // namespace brook::ops
