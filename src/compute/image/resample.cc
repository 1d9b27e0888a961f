#include "compute/image/resample.h"

#include <cstring>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/image/resample.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Computes rows `begin` up to `end` of `y` from those of `x`. A row has `width` elements.
void blend_rows(const AxisTaps& axis, int64_t begin, int64_t end, int64_t width, const float* x,
                float* y) {
  for (int64_t row = begin; row < end; ++row) {
    const std::span<const AxisTaps::Tap> taps = axis.of(row);
    float* to = y + row * width;
    if (axis.is_linear) {
      const float* first = x + taps[0].index * width;
      const float* second = x + taps[1].index * width;
      const float weight = taps[1].weight;
      for_lanes<float>(0, width, [=](auto d, int64_t i) HWY_ATTR {
        const auto a = hn::LoadU(d, first + i);
        const auto change = hn::Sub(hn::LoadU(d, second + i), a);
        hn::StoreU(hn::MulAdd(change, hn::Set(d, weight), a), d, to + i);
      });
      continue;
    }
    for_lanes<float>(0, width, [=](auto d, int64_t i) HWY_ATTR {
      auto sum = hn::Zero(d);
      for (const AxisTaps::Tap& tap : taps) {
        sum = hn::MulAdd(hn::LoadU(d, x + tap.index * width + i), hn::Set(d, tap.weight), sum);
      }
      hn::StoreU(sum, d, to + i);
    });
  }
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(blend_rows);

Value resample_axis(const Value& x, int axis, const AxisTaps& taps) {
  Shape shape = x.shape();
  const int64_t inputs = std::exchange(shape[axis], taps.outputs());
  const int64_t outputs = shape[axis];
  const int64_t width = product(shape, axis + 1, 4);
  Value y(DType::kFloat32, shape);
  const auto blend = HWY_DYNAMIC_DISPATCH(blend_rows);
  const double cycles = 8 + static_cast<double>(width * std::ssize(taps.of(0))) / 4;
  parallel_for(product(shape, 0, axis + 1), cycles, [&](int64_t begin, int64_t end) {
    for (int64_t outer = begin / outputs; outer * outputs < end; ++outer) {
      const int64_t first = outer * outputs;
      blend(taps, std::max(begin, first) - first, std::min(outputs, end - first), width,
            x.data<float>() + outer * inputs * width, y.mutable_data<float>() + first * width);
    }
  });
  return y;
}

template <class From, class To>
void spread_image(const From* dy, const AxisTaps& rows, const AxisTaps& columns, int64_t width,
                  int64_t channels, To* dx) {
  for (int64_t y = 0; y < rows.outputs(); ++y) {
    for (int64_t x = 0; x < columns.outputs(); ++x, dy += channels) {
      for (const AxisTaps::Tap row : rows.of(y)) {
        for (const AxisTaps::Tap column : columns.of(x)) {
          To* to = dx + (row.index * width + column.index) * channels;
          for (int64_t c = 0; c < channels; ++c) to[c] += dy[c] * row.weight * column.weight;
        }
      }
    }
  }
}

}  // namespace

Value resample(const Value& images, const AxisTaps& rows, const AxisTaps& columns) {
  // The pass along the width has short vectors, so it runs where the height is smaller.
  if (images.dim(1) > 2 * rows.outputs()) {
    return resample_axis(resample_axis(images, 1, rows), 2, columns);
  }
  return resample_axis(resample_axis(images, 2, columns), 1, rows);
}

Value pick_pixels(const Value& images, const AxisTaps& rows, const AxisTaps& columns) {
  Value y(images.dtype(), {images.dim(0), rows.outputs(), columns.outputs(), images.dim(3)});
  const int64_t pixel = images.dim(3) * dtype_size(images.dtype());
  const double cycles = static_cast<double>(y.dim(2)) * (8 + static_cast<double>(pixel) / 16);
  parallel_for(y.dim(0) * y.dim(1), cycles, [&](int64_t begin, int64_t end) {
    std::byte* to = y.mutable_data() + begin * y.dim(2) * pixel;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = i / y.dim(1) * images.dim(1) + rows.taps[i % y.dim(1)].index;
      const std::byte* from = images.data() + row * images.dim(2) * pixel;
      for (const AxisTaps::Tap& column : columns.taps) {
        std::memcpy(to, from + column.index * pixel, pixel);
        to += pixel;
      }
    }
  });
  return y;
}

void add_resample_gradient(const Value& dy, const AxisTaps& rows, const AxisTaps& columns,
                           Value& dx) {
  const int64_t from_size = product(dy.shape(), 1, 4);
  const int64_t to_size = product(dx.shape(), 1, 4);
  parallel_for(dy.dim(0), static_cast<double>(from_size) * 4, [&](int64_t begin, int64_t end) {
    dispatch(kFloatTypes, dy.dtype(), [&]<class From>() {
      dispatch(kFloatTypes, dx.dtype(), [&]<class To>() {
        for (int64_t i = begin; i < end; ++i) {
          spread_image(dy.data<From>() + i * from_size, rows, columns, dx.dim(2), dx.dim(3),
                       dx.mutable_data<To>() + i * to_size);
        }
      });
    });
  });
}

}  // namespace brook::compute
#endif
