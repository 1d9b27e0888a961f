#include "compute/nn/window_kernels.h"

#include <algorithm>
#include <limits>

#include "compute/reduce.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/nn/window_kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

#ifndef BROOK_COMPUTE_NN_RUN_KERNELS_
#define BROOK_COMPUTE_NN_RUN_KERNELS_
namespace brook::compute {

struct RunOperands {
  const void* source;   // The input of a fold or correlation; the output's gradient for a spread.
  const void* operand;  // The other thing that is read, if any.
  void* target;
  int64_t channels;
  int64_t begin;  // The channels to work on.
  int64_t end;
  Epilogue epilogue = {};
  bool overwrites = false;  // A spread meets each element of its target once.
};

using RunKernel = void (*)(const RunOperands&, const WindowRun&);

struct RunKernels {
  RunKernel fold[3];  // By Fold.
  RunKernel spread[3];
  RunKernel correlate;
};

}  // namespace brook::compute
#endif

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class V>
HWY_INLINE V max_or_nan(V best, V x) {
  return hn::IfThenElse(hn::Or(hn::Gt(x, best), hn::IsNaN(x)), x, best);
}

// A register tile of totals: kPixels adjacent pixels by kVectors vectors of channels.
template <Fold kFold, class T, int kPixels, int kVectors, class D>
class FoldTile {
 public:
  HWY_INLINE FoldTile() {
    const T start = kFold == Fold::kMax ? -std::numeric_limits<T>::infinity() : T{0};
    for_each([&](V& total, int, int) HWY_ATTR BROOK_INLINE_BODY { total = hn::Set(D(), start); });
  }

  HWY_INLINE void add_tap(const T* x, int64_t step, const T* weights) {
    for_each([&](V& total, int p, int lane) HWY_ATTR BROOK_INLINE_BODY {
      const V value = hn::LoadU(D(), x + p * step + lane);
      if constexpr (kFold == Fold::kMax) {
        total = max_or_nan(total, value);
      } else if constexpr (kFold == Fold::kMean) {
        total = hn::Add(total, value);
      } else {
        total = hn::MulAdd(value, hn::LoadU(D(), weights + lane), total);
      }
    });
  }

  // `at` is the first pixel's place in the output, and `channel` the first channel.
  HWY_INLINE void store(const RunOperands& o, size_t taps, int64_t at, int64_t channel) {
    const D d;
    const int64_t channels = o.channels;
    const auto add = [&](const void* addend, int64_t first,
                         int64_t step) HWY_ATTR BROOK_INLINE_BODY {
      if (addend == nullptr) return;
      for_each([&](V& total, int p, int lane) HWY_ATTR BROOK_INLINE_BODY {
        total =
            hn::Add(total, hn::LoadU(d, static_cast<const T*>(addend) + first + p * step + lane));
      });
    };
    if constexpr (kFold == Fold::kWeightedSum) {
      add(o.epilogue.residual, at + channel, channels);
      add(o.epilogue.bias, channel, 0);
    }
    const V low = hn::Set(d, static_cast<T>(o.epilogue.low));
    const V high = hn::Set(d, static_cast<T>(o.epilogue.high));
    T* y = static_cast<T*>(o.target) + at + channel;
    for_each([&](V& total, int p, int lane) HWY_ATTR BROOK_INLINE_BODY {
      if constexpr (kFold == Fold::kMean) total = hn::Div(total, hn::Set(d, static_cast<T>(taps)));
      if constexpr (kFold == Fold::kWeightedSum) total = clamped(total, low, high);
      hn::StoreU(total, d, y + p * channels + lane);
    });
  }

 private:
  using V = hn::Vec<D>;

  template <class Body>
  HWY_INLINE void for_each(const Body& body) {
#pragma GCC unroll 4
    for (int p = 0; p < kPixels; ++p) {
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        body(totals_[p][v], p, v * static_cast<int>(hn::MaxLanes(D())));
    }
  }

  V totals_[kPixels][kVectors];
};

template <Fold kFold, class T, int kPixels, int kVectors>
HWY_INLINE void fold_pixels(const RunOperands& o, const WindowRun& run, int64_t pixel) {
  const T* x = static_cast<const T*>(o.source) + pixel * run.step;
  const T* filter = static_cast<const T*>(o.operand);
  const int64_t step = run.step;
  const std::span<const Tap> taps = run.taps;
  const auto fold = [&](auto tile, int64_t c) HWY_ATTR BROOK_INLINE_BODY {
    for (const Tap& tap : taps) {
      tile.add_tap(x + c + tap.input, step,
                   kFold == Fold::kWeightedSum ? filter + c + tap.filter : nullptr);
    }
    tile.store(o, taps.size(), run.output + pixel * o.channels, c);
  };
  int64_t c = 0;
  if constexpr (kVectors > 1) {
    constexpr int64_t kWidth = kVectors * hn::MaxLanes(hn::ScalableTag<T>());
    for (; c + kWidth <= o.channels; c += kWidth) {
      fold(FoldTile<kFold, T, kPixels, kVectors, hn::ScalableTag<T>>(), c);
    }
  }
  for_lanes<T>(c, o.channels, [&](auto d, int64_t first) HWY_ATTR BROOK_INLINE_BODY {
    fold(FoldTile<kFold, T, kPixels, 1, decltype(d)>(), first);
  });
}

// Several totals at once hide the latency of the additions, and pixels share each load of a weight.
template <Fold kFold, class T>
void fold_run(const RunOperands& o, const WindowRun& run) {
  constexpr bool kIsTuned = std::is_same_v<T, float>;
  if (kIsTuned && run.pixels >= 4) {
    for (int64_t pixel = 0; pixel < run.pixels; pixel += 4) {
      fold_pixels<kFold, T, kIsTuned ? 4 : 1, kIsTuned ? 2 : 1>(o, run,
                                                                std::min(pixel, run.pixels - 4));
    }
    return;
  }
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    fold_pixels<kFold, T, 1, kIsTuned ? 4 : 1>(o, run, pixel);
  }
}

template <Fold kFold, class T>
void spread_run(const RunOperands& o, const WindowRun& run) {
  const T* operand = static_cast<const T*>(o.operand);
  const std::span<const Tap> taps = run.taps;
  const bool overwrites = o.overwrites;
  for (int64_t pixel = 0; pixel < run.pixels; ++pixel) {
    const T* dy = static_cast<const T*>(o.source) + run.output + pixel * o.channels;
    T* dx = static_cast<T*>(o.target);
    const int64_t shift = pixel * run.step;
    for_lanes<T>(o.begin, o.end, [=](auto d, int64_t c) HWY_ATTR {
      auto gradient = hn::LoadU(d, dy + c);
      auto best = hn::Set(d, -std::numeric_limits<T>::infinity());
      if constexpr (kFold == Fold::kMax) {
        for (const Tap& tap : taps) {
          best = max_or_nan(best, hn::LoadU(d, operand + tap.input + shift + c));
        }
      } else if constexpr (kFold == Fold::kMean) {
        gradient = hn::Div(gradient, hn::Set(d, static_cast<T>(taps.size())));
      }
      for (const Tap& tap : taps) {
        const int64_t at = tap.input + shift + c;
        auto share = gradient;
        if constexpr (kFold == Fold::kMax) {
          const auto x = hn::LoadU(d, operand + at);
          const auto wins = hn::Or(hn::Eq(x, best), hn::IsNaN(x));
          share = hn::IfThenElseZero(wins, gradient);
          gradient = hn::IfThenZeroElse(wins, gradient);
        } else if constexpr (kFold == Fold::kWeightedSum) {
          share = hn::Mul(gradient, hn::LoadU(d, operand + tap.filter + c));
        }
        hn::StoreU(overwrites ? share : hn::Add(hn::LoadU(d, dx + at), share), d, dx + at);
      }
    });
  }
}

template <class T>
void correlate_run(const RunOperands& o, const WindowRun& run) {
  const T* dy = static_cast<const T*>(o.operand) + run.output;
  for (const Tap& tap : run.taps) {
    const T* x = static_cast<const T*>(o.source) + tap.input;
    T* sums = static_cast<T*>(o.target) + tap.filter;
    for_lanes<T>(o.begin, o.end, [&](auto d, int64_t c) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (int64_t p = 0; p < run.pixels; ++p) {
        sum = hn::MulAdd(hn::LoadU(d, x + p * run.step + c), hn::LoadU(d, dy + p * o.channels + c),
                         sum);
      }
      hn::StoreU(hn::Add(hn::LoadU(d, sums + c), sum), d, sums + c);
    });
  }
}

template <class T>
constexpr RunKernels kRunKernels = {
    {fold_run<Fold::kMax, T>, fold_run<Fold::kMean, T>, fold_run<Fold::kWeightedSum, T>},
    {spread_run<Fold::kMax, T>, spread_run<Fold::kMean, T>, spread_run<Fold::kWeightedSum, T>},
    correlate_run<T>};

const RunKernels* run_kernels(DType dtype) {
  return dtype == DType::kFloat32 ? &kRunKernels<float> : &kRunKernels<double>;
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(run_kernels);

const RunKernels& kernels_for(DType dtype) { return *HWY_DYNAMIC_DISPATCH(run_kernels)(dtype); }

double cycles_for(const Window& window, int64_t pixels, int64_t channels) {
  return static_cast<double>(window.taps()) * static_cast<double>(pixels * channels) / 4;
}

}  // namespace

Value fold_windows(Fold fold, const Window& window, const Value& x, const Value& filter,
                   const Epilogue& epilogue) {
  Value y(x.dtype(), window.output_shape());
  const RunKernel kernel = kernels_for(x.dtype()).fold[static_cast<int>(fold)];
  const int64_t channels = window.channels;
  const RunOperands operands{x.data(), filter.data(), y.mutable_data(), channels,
                             0,        channels,      epilogue};
  for_each_run(window, [&](const WindowRun& run) { kernel(operands, run); });
  return y;
}

bool covers_input_once(const Window& window) {
  return std::ranges::all_of(window.axes, [](const WindowAxis& axis) {
    return axis.size == axis.stride && axis.dilation == 1 && axis.padding == 0 &&
           axis.output == ceil_div(axis.input, axis.size);
  });
}

void spread_windows_once(Fold fold, const Window& window, const Value& dy, const Value& operand,
                         Value& dx) {
  const RunKernel kernel = kernels_for(dy.dtype()).spread[static_cast<int>(fold)];
  const RunOperands operands{
      dy.data(), operand.data(), dx.mutable_data(), window.channels, 0, window.channels, {}, true};
  for_each_run(window, [&](const WindowRun& run) { kernel(operands, run); });
}

// Windows overlap, so threads take whole images, or in a small batch some channels of one.
Value spread_windows(Fold fold, const Window& window, const Value& dy, const Value& operand) {
  if (covers_input_once(window)) {
    Value dx(dy.dtype(), window.input_shape());
    spread_windows_once(fold, window, dy, operand, dx);
    return dx;
  }
  const RunKernel kernel = kernels_for(dy.dtype()).spread[static_cast<int>(fold)];
  const int64_t channels = window.channels;
  const int64_t pixels = window.output_pixels() / window.batch;
  const int64_t width = window.batch >= 8 ? channels : std::min<int64_t>(channels, 64);
  const int64_t bands = ceil_div(channels, width);
  // A thread that has an image to itself clears it, and then finds it in its cache.
  Value dx = bands == 1 ? Value(dy.dtype(), window.input_shape())
                        : Value::zeros(dy.dtype(), window.input_shape());
  const int64_t image_size = dx.size() / window.batch;
  parallel_for(
      window.batch * bands, cycles_for(window, pixels, width), [&](int64_t begin, int64_t end) {
        for (int64_t task = begin; task < end; ++task) {
          const int64_t image = task / bands;
          const int64_t first = task % bands * width;
          if (bands == 1) zero_elements(dx.dtype(), dx.mutable_at(image * image_size), image_size);
          const RunOperands operands{dy.data(), operand.data(), dx.mutable_data(),
                                     channels,  first,          std::min(channels, first + width)};
          for_each_run(window, image * pixels, (image + 1) * pixels,
                       [&](const WindowRun& run) { kernel(operands, run); });
        }
      });
  return dx;
}

// The pixels are cut into slices by the shapes alone, and each slice has its own sums.
Value correlate_windows(const Window& window, const Value& x, const Value& dy) {
  const RunKernel kernel = kernels_for(x.dtype()).correlate;
  const int64_t channels = window.channels;
  const int64_t pixels = window.output_pixels();
  const int64_t slice = std::max<int64_t>(128, ceil_div(pixels, 64));
  const int64_t filter_size = window.taps() * channels;
  Value sums = Value::zeros(x.dtype(), {ceil_div(pixels, slice), filter_size});
  parallel_for(sums.dim(0), cycles_for(window, slice, channels), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const RunOperands operands{x.data(), dy.data(), sums.mutable_at(i * filter_size),
                                 channels, 0,         channels};
      for_each_run(window, i * slice, std::min(pixels, (i + 1) * slice),
                   [&](const WindowRun& run) { kernel(operands, run); });
    }
  });
  return reduce(Reduction::kSum, sums, Dims{0}).reshaped({window.taps(), channels});
}

}  // namespace brook::compute
#endif
