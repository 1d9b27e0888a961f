#pragma once

// Which input positions make up each output position along one axis of a resized image. Positions
// are worked out in float32 with fused multiply-adds, as in TensorFlow, since a rounding decides
// which pixel is nearest.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace brook::compute {

struct AxisTaps {
  struct Tap {
    int64_t index;
    float weight;
  };

  std::vector<Tap> taps;
  std::vector<int64_t> starts = {0};
  // Two taps each, applied as a + (b - a) * weight, which leaves a flat area exactly as it is.
  bool is_linear = false;

  int64_t outputs() const { return std::ssize(starts) - 1; }
  std::span<const Tap> of(int64_t output) const {
    return {taps.data() + starts[output], taps.data() + starts[output + 1]};
  }
};

enum class Interpolation { kNearest, kLinear, kCubic, kArea };

struct Resizing {
  Interpolation interpolation;
  bool align_corners = false;
  bool half_pixel_centers = false;
};

// Both sizes are positive.
AxisTaps resize_taps(const Resizing& resizing, int64_t input, int64_t output);

// A function of the distance in pixels, which is 0 beyond `radius`.
struct SamplingFilter {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

// Null if there is none of that name.
const SamplingFilter* find_sampling_filter(std::string_view name);

// Output position p samples the input at (p - translation) / scale, where `scale` is positive.
// `antialias` widens the filter when shrinking.
AxisTaps filter_taps(const SamplingFilter& filter, bool antialias, int64_t input, int64_t output,
                     float scale, float translation);

}  // namespace brook::compute
