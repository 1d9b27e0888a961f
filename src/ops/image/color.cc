// Conversion between RGB and HSV, and the adjustments of hue, saturation and contrast.

#include <array>
#include <cmath>

#include "compute/cast.h"
#include "compute/elementwise.h"
#include "compute/reduce.h"
#include "ops/image/families.h"
#include "ops/op.h"

namespace brook::ops {
namespace {

using Pixel = std::array<double, 3>;

double highest(const Pixel& p) { return std::max({p[0], p[1], p[2]}); }
double chroma_of(const Pixel& p) { return highest(p) - std::min({p[0], p[1], p[2]}); }

// In turns of the color wheel, from red.
double hue_of(const Pixel& rgb) {
  const double chroma = chroma_of(rgb);
  if (!(chroma > 0)) return 0;
  const int top = rgb[0] == highest(rgb) ? 0 : (rgb[1] == highest(rgb) ? 1 : 2);
  const double hue = ((rgb[(top + 1) % 3] - rgb[(top + 2) % 3]) / chroma + 2 * top) / 6;
  return hue < 0 ? hue + 1 : hue;
}

Pixel with_hue(double hue, double chroma, double value) {
  const auto fall = [&](double share) { return value - chroma * std::clamp(share, 0.0, 1.0); };
  const double sixths = hue * 6;
  return {fall(2 - std::abs(sixths - 3)), fall(std::abs(sixths - 2) - 1),
          fall(std::abs(sixths - 4) - 1)};
}

Pixel to_hsv(const Pixel& rgb) {
  const double value = highest(rgb);
  return {hue_of(rgb), value > 0 ? chroma_of(rgb) / value : 0, value};
}

Pixel to_rgb(const Pixel& hsv) { return with_hue(hsv[0], hsv[1] * hsv[2], hsv[2]); }

void map_pixels(KernelContext& c, int least_rank, FunctionRef<Pixel(const Pixel&)> function) {
  constexpr int64_t kBlock = 256;
  const Value& x = c.input(0);
  require_rank_at_least(x, least_rank, "images");
  if (x.dim(-1) != 3)
    throw invalid_argument("images must have 3 channels, got shape {}", x.shape());
  Value& y = c.reuse_input_or_allocate({0}, 0, x.shape());
  parallel_for(x.size() / 3, 40, [&](int64_t begin, int64_t end) {
    Pixel pixels[kBlock];
    for (int64_t first = begin; first < end; first += kBlock) {
      const int64_t count = std::min(kBlock, end - first);
      compute::cast_elements(x.dtype(), x.at(3 * first), DType::kFloat64, pixels, 3 * count);
      for (Pixel& pixel : std::span(pixels, count)) pixel = function(pixel);
      compute::cast_elements(DType::kFloat64, pixels, y.dtype(), y.mutable_at(3 * first),
                             3 * count);
    }
  });
}

void rgb_to_hsv(KernelContext& c) {
  map_pixels(c, 1, [](const Pixel& rgb) { return to_hsv(rgb); });
}

void hsv_to_rgb(KernelContext& c) {
  map_pixels(c, 1, [](const Pixel& hsv) { return to_rgb(hsv); });
}

void adjust_hue(KernelContext& c) {
  const double delta = scalar_double(c.input(1), "delta");
  map_pixels(c, 3, [&](const Pixel& rgb) {
    const double hue = hue_of(rgb) + delta;
    return with_hue(hue - std::floor(hue), chroma_of(rgb), highest(rgb));
  });
}

void adjust_saturation(KernelContext& c) {
  const double scale = scalar_double(c.input(1), "scale");
  map_pixels(c, 3, [&](const Pixel& rgb) {
    const Pixel hsv = to_hsv(rgb);
    return to_rgb({hsv[0], std::clamp(hsv[1] * scale, 0.0, 1.0), hsv[2]});
  });
}

// Moves each channel of each image away from its mean.
void adjust_contrast(KernelContext& c) {
  using enum compute::Elementwise;
  require_rank_at_least(c.input(0), 3, "images");
  require_rank(c.input(1), 0, "contrast_factor");
  const Value x = compute::cast(c.input(0), DType::kFloat32);
  const Value mean =
      compute::reduce(compute::Reduction::kMean, x, Dims{x.rank() - 3, x.rank() - 2});
  const Value spread = compute::map(kMul, {compute::map(kSub, {x, mean}), c.input(1)});
  c.set_output(0, compute::cast(compute::map(kAdd, {spread, mean}), c.output_dtype(0)));
}

// The adjustment is a symmetric linear map of the images.
Gradients adjust_contrast_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  Gradients gradients = {op("AdjustContrastv2", {dy, c.input(1)}), {}};
  if (c.needs(1)) {
    const Tensor centered = c.input(0) - reduce_mean(c.input(0), {-3, -2}, {.keepdims = true});
    gradients[1] = reduce_sum(cast(dy * centered, DType::kFloat32));
  }
  return gradients;
}

Gradients rgb_to_hsv_gradient(const GradientContext& c) {
  const Tensor x = c.input(0);
  const std::vector<Tensor> dy = split(c.output_gradient(0), 3, -1);
  const Tensor top = one_hot(argmax(x, -1), 3, x.dtype());
  const Tensor span = top - one_hot(argmin(x, -1), 3, x.dtype());
  const Tensor slope = gather(top, {2, 0, 1}, {.axis = -1}) - gather(top, {1, 2, 0}, {.axis = -1});
  const auto dot = [&](const Tensor& signs) {
    return reduce_sum(x * signs, -1, {.keepdims = true});
  };
  // The gradient of dot(a) / dot(b).
  const auto quotient = [&](const Tensor& a, const Tensor& b) {
    return divide_no_nan(a - b * divide_no_nan(dot(a), dot(b)), dot(b));
  };
  const Tensor is_lit = cast(dot(top) > 0, x.dtype());
  return {dy[0] * quotient(slope, span) / 6 + dy[1] * is_lit * quotient(span, top) + dy[2] * top};
}

Gradients hsv_to_rgb_gradient(const GradientContext& c) {
  const Tensor dy = c.output_gradient(0);
  const std::vector<Tensor> hsv = split(c.input(0), 3, -1);
  const auto by_color = [&](const Tensor& numbers) { return cast(numbers, dy.dtype()); };
  const Tensor signs = by_color(tensor({-1, 1, 1}));
  const Tensor offsets = hsv[0] * 6 - by_color(tensor({3, 2, 4}));
  const Tensor share = abs(offsets) * signs + by_color(tensor({2, -1, -1}));
  const Tensor fall = clip_by_value(share, 0, 1);
  const Tensor slope = by_color((share > 0) & (share < 1)) * sign(offsets) * signs * 6;
  const auto dot = [&](const Tensor& x) { return reduce_sum(dy * x, -1, {.keepdims = true}); };
  return {concat({-dot(slope) * hsv[1] * hsv[2], -dot(fall) * hsv[2], dot(1 - fall * hsv[1])}, -1)};
}

OpBuilder add(OpRegistry& registry, std::string_view name, KernelFunction kernel) {
  return registry.add(name)
      .input("images: T")
      .output("output: T")
      .shape(unchanged_shape)
      .kernel(kernel);
}

}  // namespace

void register_color_ops(OpRegistry& registry) {
  constexpr std::string_view kFloats = "T: {half, bfloat16, float, double} = float";
  constexpr std::string_view kNarrow = "T: {half, float} = float";
  add(registry, "RGBToHSV", rgb_to_hsv)
      .attr(kFloats)
      .gradient(rgb_to_hsv_gradient, {.inputs = {0}});
  add(registry, "HSVToRGB", hsv_to_rgb)
      .attr(kFloats)
      .gradient(hsv_to_rgb_gradient, {.inputs = {0}});
  add(registry, "AdjustHue", adjust_hue).input("delta: float").attr(kNarrow);
  add(registry, "AdjustSaturation", adjust_saturation).input("scale: float").attr(kNarrow);
  add(registry, "AdjustContrastv2", adjust_contrast)
      .input("contrast_factor: float")
      .attr(kNarrow)
      .gradient(adjust_contrast_gradient, {.inputs = {0, 1}});
}

}  // namespace brook::ops
