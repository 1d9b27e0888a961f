#include "compute/image/taps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace brook::compute {
namespace {

// TensorFlow reads cubic weights from a table with this many steps to a pixel.
constexpr float kCubicSteps = 1024;

double cubic(double a, double x) {
  if (x >= 2) return 0;
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

template <int kRadius>
float lanczos(float x) {
  if (x > kRadius) return 0;
  const float angle = std::numbers::pi_v<float> * x;
  return x <= 1e-3F ? 1 : kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

float mitchell(float x) {
  if (x >= 2) return 0;
  if (x >= 1) return ((-7.F / 18 * x + 2) * x - 10.F / 3) * x + 16.F / 9;
  return (7.F / 6 * x - 2) * x * x + 8.F / 9;
}

constexpr SamplingFilter kFilters[] = {
    {"lanczos1", 1, lanczos<1>},
    {"lanczos3", 3, lanczos<3>},
    {"lanczos5", 5, lanczos<5>},
    {"gaussian", 1.5F, [](float x) { return x >= 1.5F ? 0.F : std::exp(-2 * x * x); }},
    {"box", 1, [](float x) { return x == 0.5F ? 0.5F : static_cast<float>(x < 0.5F); }},
    {"triangle", 1, [](float x) { return std::max(0.F, 1 - x); }},
    {"keyscubic", 2, [](float x) { return static_cast<float>(cubic(-0.5, x)); }},
    {"mitchellcubic", 2, mitchell}};

// Collects the taps of one output position after another.
struct Builder {
  void add(float position, float weight) {
    axis.taps.push_back(
        {std::clamp(static_cast<int64_t>(position), int64_t{0}, input - 1), weight});
  }

  void normalize() {
    const std::span<AxisTaps::Tap> taps = std::span(axis.taps).subspan(axis.starts.back());
    float total = 0;
    for (const AxisTaps::Tap& tap : taps) total += tap.weight;
    if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) return;
    for (AxisTaps::Tap& tap : taps) tap.weight *= 1 / total;
  }

  void next() { axis.starts.push_back(std::ssize(axis.taps)); }

  // With half-pixel centers, taps outside the image are dropped; otherwise they read its edge.
  void add_cubic(float position, bool half_pixel_centers) {
    const float left = std::floor(position);
    const float fraction = std::nearbyint((position - left) * kCubicSteps) / kCubicSteps;
    for (const float k : {-1.F, 0.F, 1.F, 2.F}) {
      if (half_pixel_centers && (left + k < 0 || left + k >= static_cast<float>(input))) continue;
      const double weight = cubic(half_pixel_centers ? -0.5 : -0.75, std::abs(k - fraction));
      add(left + k, static_cast<float>(weight));
    }
    if (half_pixel_centers) normalize();
  }

  void add_area(float begin, float end, float scale) {
    if (scale == 0) return add(0, 1);
    for (auto i = static_cast<int64_t>(begin); static_cast<float>(i) < end; ++i) {
      const auto left = static_cast<float>(i);
      add(left, (std::min(left + 1, end) - std::max(left, begin)) / scale);
    }
  }

  int64_t input;
  AxisTaps axis = {};
};

}  // namespace

AxisTaps resize_taps(const Resizing& resizing, int64_t input, int64_t output) {
  const int64_t corner = resizing.align_corners && output > 1 ? 1 : 0;
  const float scale = static_cast<float>(input - corner) / static_cast<float>(output - corner);
  const float shift = resizing.half_pixel_centers ? 0.5F : 0;
  Builder builder{input};
  builder.axis.is_linear = resizing.interpolation == Interpolation::kLinear;
  for (int64_t i = 0; i < output; ++i, builder.next()) {
    const float center = (static_cast<float>(i) + shift) * scale;
    const float position = std::fma(static_cast<float>(i) + shift, scale, -shift);
    switch (resizing.interpolation) {
      case Interpolation::kNearest:
        builder.add(resizing.align_corners ? std::round(center) : center, 1);
        break;
      case Interpolation::kLinear:
        builder.add(std::floor(position), 1 - (position - std::floor(position)));
        builder.add(std::ceil(position), position - std::floor(position));
        break;
      case Interpolation::kCubic:
        builder.add_cubic(position, resizing.half_pixel_centers);
        break;
      case Interpolation::kArea:
        builder.add_area(center, static_cast<float>(i + 1) * scale, scale);
    }
  }
  return std::move(builder.axis);
}

const SamplingFilter* find_sampling_filter(std::string_view name) {
  const SamplingFilter* found = std::ranges::find(kFilters, name, &SamplingFilter::name);
  return found == std::end(kFilters) ? nullptr : found;
}

AxisTaps filter_taps(const SamplingFilter& filter, bool antialias, int64_t input, int64_t output,
                     float scale, float translation) {
  const float step = 1 / scale;
  const float width = antialias ? std::max(step, 1.F) : 1;
  const auto size = static_cast<float>(input);
  Builder builder{input};
  for (int64_t i = 0; i < output; ++i, builder.next()) {
    const float center = std::fma(static_cast<float>(i) + 0.5F, step, -step * translation);
    if (!(center >= 0 && center <= size)) continue;
    const float first = std::clamp(std::ceil(center - filter.radius * width - 0.5F), 0.F, size - 1);
    const float last = std::clamp(std::floor(center + filter.radius * width - 0.5F), 0.F, size - 1);
    for (auto source = static_cast<int64_t>(first); source <= static_cast<int64_t>(last);
         ++source) {
      const auto position = static_cast<float>(source);
      builder.add(position, filter.weight(std::abs(position + 0.5F - center) / width));
    }
    builder.normalize();
  }
  return std::move(builder.axis);
}

}  // namespace brook::compute
