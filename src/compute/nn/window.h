#pragma once

// The one sliding window, behind convolution, pooling and patches. Trusts its caller.

#include <cstdint>
#include <span>

#include "core/function_ref.h"
#include "core/value.h"

namespace brook::compute {

// Tap `k` of output position `o` reads input position `o * stride + k * dilation - padding`. A
// position outside the input is padding, so the padding at the far end needs no number.
struct WindowAxis {
  int64_t input;
  int64_t output;
  int64_t size;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;

  // From the first tap to the last, inclusive.
  int64_t span() const { return (size - 1) * dilation + 1; }
  // Whether the output is the input as it stands.
  bool is_identity() const { return size == 1 && stride == 1 && input == output; }
  bool operator==(const WindowAxis&) const = default;
};

// A window that slides over a tensor of shape [batch, axes..., channels]. It has an axis or more.
struct Window {
  int64_t batch = 1;
  SmallVector<WindowAxis, 3> axes = {};
  int64_t channels = 1;

  Shape input_shape() const;
  Shape output_shape() const;
  // How many places the window takes, in all images.
  int64_t output_pixels() const;
  int64_t taps() const;
  bool operator==(const Window&) const = default;
};

// The window with one of `axes` for each axis of a tensor, in any layout: the leading and trailing
// axes that it leaves alone become its batch and its channels.
Window window_over(std::span<const WindowAxis> axes);

// Where one tap finds its first channel, in elements.
struct Tap {
  int64_t input;
  int64_t filter;  // In an array of shape [taps, channels].
};

// Adjacent output pixels whose windows meet the padding in the same way.
struct WindowRun {
  int64_t output;  // The first element of the first pixel.
  int64_t pixels;
  int64_t step;               // From the inputs of one pixel to those of the next, in elements.
  std::span<const Tap> taps;  // Those of the first pixel that are not padding, in row-major order.
};

// Covers the output pixels from `begin` up to `end`, in order.
void for_each_run(const Window& window, int64_t begin, int64_t end,
                  FunctionRef<void(const WindowRun&)> visit);
// Covers all the output pixels, in parallel.
void for_each_run(const Window& window, FunctionRef<void(const WindowRun&)> visit);

// What each window holds, with zeros for padding: [output pixels, taps, channels].
Value extract_patches(const Window& window, const Value& x);

// Moves axis 1 to the end, and back.
Value to_channels_last(const Value& x);
Value to_channels_first(const Value& x);

}  // namespace brook::compute
