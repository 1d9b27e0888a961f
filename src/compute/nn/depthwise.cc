#include "compute/nn/depthwise.h"

#include <algorithm>
#include <type_traits>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/nn/depthwise.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag));
using V = hn::Vec<decltype(kTag)>;

// Slides one vector of channels along a row. Each input is loaded once, and added to all the
// windows that are open; each step opens one window and closes another.
template <int kSize, int kStride>
class Slider {
 public:
  HWY_INLINE Slider(const Window& window, const float* filter, const Epilogue& epilogue,
                    int64_t channel)
      : axis_(window.axes[1]),
        channels_(window.channels),
        channel_(channel),
        bias_(epilogue.bias ? hn::LoadU(kTag, static_cast<const float*>(epilogue.bias) + channel)
                            : hn::Zero(kTag)),
        low_(hn::Set(kTag, static_cast<float>(epilogue.low))),
        high_(hn::Set(kTag, static_cast<float>(epilogue.high))) {
#pragma GCC unroll 25
    for (int tap = 0; tap < kSize * kSize; ++tap) {
      weights_[tap] = hn::LoadU(kTag, filter + tap * channels_ + channel);
    }
  }

  HWY_INLINE void slide(const float* const* rows, float* out) const {
    static constexpr float kZeros[kLanes] = {};
    const float* at[kSize];
    int64_t steps[kSize];
#pragma GCC unroll 5
    for (int r = 0; r < kSize; ++r) {
      at[r] = rows[r] ? rows[r] + channel_ : kZeros;
      steps[r] = rows[r] ? channels_ : 0;
    }
    V open[kOpen];
#pragma GCC unroll 5
    for (V& sum : open) sum = bias_;
    int64_t column = -axis_.padding;
    int64_t to = channel_;
    for (int64_t done = 1 - kOpen; done < axis_.output; ++done) {
#pragma GCC unroll 2
      for (int s = 0; s < kStride; ++s, ++column) {
        if (HWY_UNLIKELY(static_cast<uint64_t>(column) >= static_cast<uint64_t>(axis_.input)))
          continue;
#pragma GCC unroll 5
        for (int r = 0; r < kSize; ++r) {
          const V x = hn::LoadU(kTag, at[r]);
          at[r] += steps[r];
#pragma GCC unroll 5
          for (int i = 0; i * kStride + s < kSize; ++i) {
            open[i] = hn::MulAdd(x, weights_[r * kSize + i * kStride + s], open[i]);
          }
        }
      }
      if (HWY_LIKELY(done >= 0)) {
        hn::StoreU(clamped(open[kOpen - 1], low_, high_), kTag, out + to);
        to += channels_;
      }
#pragma GCC unroll 5
      for (int i = kOpen - 1; i > 0; --i) open[i] = open[i - 1];
      open[0] = bias_;
    }
  }

 private:
  static constexpr int kOpen = (kSize + kStride - 1) / kStride;

  WindowAxis axis_;
  int64_t channels_;
  int64_t channel_;
  V bias_;
  V low_;
  V high_;
  V weights_[kSize * kSize];
};

template <int kSize, int kStride>
void slide_rows(const Window& window, std::span<const float* const> rows, const float* filter,
                const Epilogue& epilogue, float* out) {
  const int64_t channels = window.channels;
  const int64_t down = window.axes[0].stride;
  const int64_t row_size = window.axes[1].output * channels;
  for (int64_t c = 0; c < channels; c += kLanes) {
    // The last vector moves back, to overlap the one before.
    const Slider<kSize, kStride> slider(window, filter, epilogue, std::min(c, channels - kLanes));
    for (int64_t i = 0; i * down + kSize <= std::ssize(rows); ++i) {
      slider.slide(&rows[i * down], out + i * row_size);
    }
  }
}

void run_rows(const Window& window, std::span<const float* const> rows, const float* filter,
              const Epilogue& epilogue, float* out) {
  constexpr decltype(&run_rows) kKernels[2][2] = {{slide_rows<3, 1>, slide_rows<3, 2>},
                                                  {slide_rows<5, 1>, slide_rows<5, 2>}};
  const WindowAxis& across = window.axes[1];
  kKernels[across.size == 3 ? 0 : 1][across.stride - 1](window, rows, filter, epilogue, out);
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(run_rows);

constexpr int64_t kLeastChannels = 16;  // The widest vector.
// Rows are taken together while a vector of each of their pixels stays in the first cache.
constexpr int64_t kPixelsAtOnce = 128;

}  // namespace

bool suits_depthwise_rows(const Window& window) {
  const auto suits = [&](const WindowAxis& axis) {
    return axis.size == window.axes[0].size && (axis.size == 3 || axis.size == 5) &&
           axis.stride <= 2 && axis.dilation == 1 && axis.padding >= 0 && axis.padding < axis.size;
  };
  return window.axes.size() == 2 && window.channels >= kLeastChannels &&
         std::ranges::all_of(window.axes, suits);
}

void depthwise_rows(const Window& window, std::span<const float* const> rows, const float* filter,
                    const Epilogue& epilogue, float* out) {
  HWY_DYNAMIC_DISPATCH(run_rows)(window, rows, filter, epilogue, out);
}

Value convolve_depthwise(const Window& window, const Value& x, const Value& filter,
                         const Epilogue& epilogue) {
  Value y(DType::kFloat32, window.output_shape());
  float* out = y.mutable_data<float>();
  const WindowAxis& down = window.axes[0];
  const int64_t input_row = window.axes[1].input * window.channels;
  const int64_t output_row = window.axes[1].output * window.channels;
  const int64_t at_once = std::max<int64_t>(kPixelsAtOnce / window.axes[1].input, 1);
  const auto cycles = static_cast<double>(output_row * window.taps()) / 12;
  parallel_for(window.batch * down.output, cycles, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t image = begin / down.output;
      const int64_t first = begin % down.output;
      const int64_t count = std::min({at_once, down.output - first, end - begin});
      SmallVector<const float*, 32> rows;
      for (int64_t i = 0; i < (count - 1) * down.stride + down.size; ++i) {
        const int64_t row = first * down.stride - down.padding + i;
        const bool is_inside = row >= 0 && row < down.input;
        rows.push_back(is_inside ? x.data<float>() + (image * down.input + row) * input_row
                                 : nullptr);
      }
      depthwise_rows(window, rows, filter.data<float>(), epilogue, out + begin * output_row);
      begin += count;
    }
  });
  return y;
}

}  // namespace brook::compute
#endif
