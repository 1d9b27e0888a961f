#include "compute/nn/window.h"

#include <algorithm>
#include <cstring>

#include "compute/copy.h"
#include "core/parallel.h"

namespace brook::compute {
namespace {

using Taps = SmallVector<Tap, 64>;

// The taps of one output position that fall inside the input.
struct TapRange {
  int64_t begin;
  int64_t end;
  int64_t origin;  // The input position of tap 0.
};

TapRange taps_inside(const WindowAxis& axis, int64_t position) {
  const int64_t origin = position * axis.stride - axis.padding;
  const auto taps_within = [&](int64_t distance) {
    if (distance <= 0) return int64_t{0};
    return distance >= axis.span() ? axis.size : ceil_div(distance, axis.dilation);
  };
  return {taps_within(-origin), taps_within(axis.input - origin), origin};
}

// Adds an axis, inside those that `outer` covers, to row-major offsets counted in units of `unit`.
void extend(const Taps& outer, const WindowAxis& axis, const TapRange& range, int64_t unit,
            Taps& taps) {
  taps.clear();
  for (const Tap& tap : outer) {
    for (int64_t k = range.begin; k < range.end; ++k) {
      taps.push_back({(tap.input * axis.input + range.origin + k * axis.dilation) * unit,
                      (tap.filter * axis.size + k) * unit});
    }
  }
}

// The taps of a row of output pixels, along all axes but the last.
void find_row_taps(const Window& window, int64_t row, Taps& taps, Taps& spare) {
  const int outer_axes = window.axes.size() - 1;
  Dims position(outer_axes, 0);
  for (int i = outer_axes - 1; i >= 0; --i) {
    position[i] = row % window.axes[i].output;
    row /= window.axes[i].output;
  }
  taps.clear();
  taps.push_back({row, 0});
  for (int i = 0; i < outer_axes; ++i) {
    spare.clear();
    spare.append(taps);
    extend(spare, window.axes[i], taps_inside(window.axes[i], position[i]), 1, taps);
  }
}

Shape shape_with(const Window& window, int64_t WindowAxis::* extent) {
  Shape shape{window.batch};
  for (const WindowAxis& axis : window.axes) shape.push_back(axis.*extent);
  shape.push_back(window.channels);
  return shape;
}

Value move_axis(const Value& x, int from, int to) {
  Dims order;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != from) order.push_back(i);
  }
  order.insert(to, from);
  return transpose(x, order);
}

}  // namespace

Shape Window::input_shape() const { return shape_with(*this, &WindowAxis::input); }
Shape Window::output_shape() const { return shape_with(*this, &WindowAxis::output); }

int64_t Window::output_pixels() const {
  int64_t pixels = batch;
  for (const WindowAxis& axis : axes) pixels = checked_multiply(pixels, axis.output);
  return pixels;
}

int64_t Window::taps() const {
  int64_t taps = 1;
  for (const WindowAxis& axis : axes) taps = checked_multiply(taps, axis.size);
  return taps;
}

Window window_over(std::span<const WindowAxis> axes) {
  Window window;
  while (axes.size() > 1 && axes.back().is_identity()) {
    window.channels = checked_multiply(window.channels, axes.back().input);
    axes = axes.first(axes.size() - 1);
  }
  while (axes.size() > 1 && axes.front().is_identity()) {
    window.batch = checked_multiply(window.batch, axes.front().input);
    axes = axes.subspan(1);
  }
  window.axes.append(axes);
  // Offsets into a filter are worked out whether or not there is one, so they must fit.
  checked_multiply(window.taps(), window.channels);
  return window;
}

void for_each_run(const Window& window, int64_t begin, int64_t end,
                  FunctionRef<void(const WindowRun&)> visit) {
  if (begin >= end) return;
  const WindowAxis& last = window.axes.back();
  const int64_t interior_end = (last.input + last.padding - last.span()) / last.stride + 1;
  const int64_t step = std::min(last.stride, last.input) * window.channels;
  Taps row_taps;
  Taps taps;
  for (int64_t row = begin / last.output; row * last.output < end; ++row) {
    find_row_taps(window, row, row_taps, taps);
    const int64_t first = row * last.output;
    const int64_t stop = std::min(last.output, end - first);
    for (int64_t position = std::max(int64_t{0}, begin - first); position < stop;) {
      const TapRange range = taps_inside(last, position);
      const bool is_interior = range.end - range.begin == last.size;
      const int64_t pixels = is_interior ? std::min(stop, interior_end) - position : 1;
      extend(row_taps, last, range, window.channels, taps);
      visit({(first + position) * window.channels, pixels, step, taps});
      position += pixels;
    }
  }
}

void for_each_run(const Window& window, FunctionRef<void(const WindowRun&)> visit) {
  if (window.channels == 0) return;
  const double cycles =
      static_cast<double>(window.taps()) * (1 + static_cast<double>(window.channels) / 8);
  parallel_for(window.output_pixels(), cycles,
               [&](int64_t begin, int64_t end) { for_each_run(window, begin, end, visit); });
}

Value extract_patches(const Window& window, const Value& x) {
  const int64_t taps = window.taps();
  Value patches = Value::zeros(x.dtype(), {window.output_pixels(), taps, window.channels});
  if (x.size() == 0) return patches;
  const int64_t width = dtype_size(x.dtype());
  for_each_run(window, [&](const WindowRun& run) {
    for (int64_t p = 0; p < run.pixels; ++p) {
      std::byte* patch = patches.mutable_data() + (run.output + p * window.channels) * taps * width;
      for (const Tap& tap : run.taps) {
        std::memcpy(patch + tap.filter * width, x.data() + (tap.input + p * run.step) * width,
                    window.channels * width);
      }
    }
  });
  return patches;
}

Value to_channels_last(const Value& x) { return move_axis(x, 1, x.rank() - 1); }
Value to_channels_first(const Value& x) { return move_axis(x, x.rank() - 1, 1); }

}  // namespace brook::compute
