#pragma once

// The vector loops of Winograd's convolution: small constant matrices, applied across a few lines
// of float32 at once.

#include <array>
#include <cstdint>

namespace brook::compute::winograd {

// Toom-Cook along one axis: `outputs` results of a filter of `taps()` cost `points` products. The
// polynomials are evaluated at 0, at pairs of opposite numbers, and at infinity, in that order.
struct Scheme {
  int points;
  int outputs;

  constexpr int taps() const { return points - outputs + 1; }
  constexpr int pairs() const { return points / 2 - 1; }
  // Numbers near 1, and near each other's reciprocals, keep the rounding error low.
  constexpr double pair(int i) const {
    if (points == 6) return i == 0 ? 0.625 : 1.5;
    return i == 0 ? 1 : (i == 1 ? 2 : 0.5);
  }
  // Any but the last.
  constexpr double point(int i) const {
    return i == 0 ? 0 : (i % 2 == 1 ? 1 : -1) * pair((i - 1) / 2);
  }
  bool operator==(const Scheme&) const = default;
};

// Leaves an axis as it is.
inline constexpr Scheme kPlain = {1, 1};
inline constexpr std::array<Scheme, 5> kSchemes = {{{4, 2}, {6, 4}, {6, 2}, {8, 6}, {8, 4}}};

// `count` groups of lines, each line of `width` adjacent numbers. Strides count elements.
struct Lines {
  const float* in;
  int64_t in_stride;  // From line to line.
  float* out;
  int64_t out_stride;
  int64_t width;
  int64_t count = 1;
  int64_t in_step = 0;  // From group to group.
  int64_t out_step = 0;
  // The lines that exist on the image's side. The others read as zeros, and are not written.
  int begin = 0;
  int end = 8;
};

// y = clamp(y + residual + bias).
struct Finish {
  const float* residual = nullptr;  // Laid out as `Lines::out`.
  const float* bias = nullptr;      // One line.
  bool clamps = false;
  float low = 0;
  float high = 0;
};

struct LineKernels {
  void (*spread_input)(const Lines&);   // `points` lines of an input to as many.
  void (*spread_output)(const Lines&);  // `outputs` lines of an output's gradient to `points`.
  // `points` lines of products to `outputs`. Returns whether all were finite before the finish.
  bool (*gather)(const Lines&, const Finish&);
};

// For one of kSchemes, on the best instruction set that is enabled.
const LineKernels& line_kernels(Scheme scheme);

}  // namespace brook::compute::winograd
