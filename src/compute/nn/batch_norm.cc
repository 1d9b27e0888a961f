#include "compute/nn/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compute/copy.h"
#include "compute/reduce.h"
#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/nn/batch_norm.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes this file again for each instruction set.
#include "compute/nn/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace brook::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// y = (x - center) * scale + offset.
void affine_row(const float* x, const float* center, const float* scale, const float* offset,
                float* y, int64_t count) {
  for_lanes<float>(0, count, [=](auto d, int64_t i) HWY_ATTR {
    const auto centered = hn::Sub(hn::LoadU(d, x + i), hn::LoadU(d, center + i));
    hn::StoreU(hn::MulAdd(centered, hn::LoadU(d, scale + i), hn::LoadU(d, offset + i)), d, y + i);
  });
}

// sums += (a - a_center) * (b - b_center).
void product_row(const float* a, const float* a_center, const float* b, const float* b_center,
                 float* sums, int64_t count) {
  for_lanes<float>(0, count, [=](auto d, int64_t i) HWY_ATTR {
    const auto left = hn::Sub(hn::LoadU(d, a + i), hn::LoadU(d, a_center + i));
    const auto right = hn::Sub(hn::LoadU(d, b + i), hn::LoadU(d, b_center + i));
    hn::StoreU(hn::MulAdd(left, right, hn::LoadU(d, sums + i)), d, sums + i);
  });
}

}  // namespace
}  // namespace brook::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace brook::compute {
namespace {

HWY_EXPORT(affine_row);
HWY_EXPORT(product_row);

// An image cut into rows of whole pixels, long enough to fill vectors however few its channels.
class Rows {
 public:
  explicit Rows(const Value& image) : size_(image.size()), channels_(image.dim(-1)) {
    const int64_t wanted = channels_ >= 256 ? 1 : round_up(256 / channels_, 16);
    pixels_ = std::min(wanted, size_ / channels_);
  }

  int64_t count() const { return ceil_div(size_, width()); }
  int64_t width() const { return pixels_ * channels_; }
  double cycles_each() const { return static_cast<double>(width()) / 2; }
  int64_t start(int64_t row) const { return row * width(); }
  int64_t length(int64_t row) const { return std::min(width(), size_ - start(row)); }
  // A per-channel vector, repeated along a row.
  Value tiled(const Value& vector) const { return broadcast_to(vector, {pixels_, channels_}); }

 private:
  int64_t size_;
  int64_t channels_;
  int64_t pixels_;
};

template <class Formula>
Value per_channel(int64_t channels, const Formula& formula) {
  Value result(DType::kFloat32, {channels});
  for (int64_t c = 0; c < channels; ++c) result.mutable_data<float>()[c] = formula(c);
  return result;
}

Value reduce_pixels(Reduction reduction, const Value& image, int64_t channels) {
  const Value pixels = image.reshaped({image.size() / channels, channels});
  return reduce(reduction, pixels, Dims{0}).reshaped({channels});
}

// For each channel, the sum of (a - a_center) * (b - b_center).
Value sum_products(const Value& a, const Value& a_center, const Value& b, const Value& b_center) {
  // Short enough to keep the rounding error small, long enough that the partial sums cost nothing.
  constexpr int64_t kRowsPerSlice = 64;
  const Rows rows(a);
  const Value left = rows.tiled(a_center);
  const Value right = rows.tiled(b_center);
  Value sums = Value::zeros(DType::kFloat32, {ceil_div(rows.count(), kRowsPerSlice), rows.width()});
  parallel_for(sums.dim(0), kRowsPerSlice * rows.cycles_each(), [&](int64_t begin, int64_t end) {
    const int64_t last = std::min(rows.count(), end * kRowsPerSlice);
    for (int64_t row = begin * kRowsPerSlice; row < last; ++row) {
      HWY_DYNAMIC_DISPATCH(product_row)
      (a.data<float>() + rows.start(row), left.data<float>(), b.data<float>() + rows.start(row),
       right.data<float>(), sums.mutable_data<float>() + rows.start(row / kRowsPerSlice),
       rows.length(row));
    }
  });
  return reduce_pixels(Reduction::kSum, sums, a.dim(-1));
}

// (image - center) * scale, where the last two are per-channel vectors.
struct Term {
  Value image;
  Value center;
  Value scale;
};

// Writes `offset` plus the terms to `y`, in one pass over memory.
void affine(const Value& offset, std::vector<Term> terms, Value& y) {
  const Rows rows(terms[0].image);
  const Value offsets = rows.tiled(offset);
  for (Term& term : terms) {
    term.center = rows.tiled(term.center);
    term.scale = rows.tiled(term.scale);
  }
  parallel_for(rows.count(), rows.cycles_each(), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      float* out = y.mutable_data<float>() + rows.start(row);
      const float* so_far = offsets.data<float>();
      for (const Term& term : terms) {
        HWY_DYNAMIC_DISPATCH(affine_row)
        (term.image.data<float>() + rows.start(row), term.center.data<float>(),
         term.scale.data<float>(), so_far, out, rows.length(row));
        so_far = out;
      }
    }
  });
}

// `factor` over each channel's standard deviation.
Value over_deviation(const Value& factor, const Moments& moments, float epsilon) {
  return per_channel(factor.size(), [&](int64_t c) {
    return factor.data<float>()[c] / std::sqrt(moments.variance.data<float>()[c] + epsilon);
  });
}

}  // namespace

Moments channel_moments(const Value& x) {
  const int64_t channels = x.dim(-1);
  const int64_t pixels = x.size() / channels;
  const Value mean = reduce_pixels(Reduction::kMean, x, channels);
  Value variance = sum_products(x, mean, x, mean);
  for (float& sum : variance.mutable_elements<float>()) sum /= static_cast<float>(pixels);
  return {mean, variance};
}

void batch_norm(const Value& x, const Moments& moments, const Value& scale, const Value& offset,
                float epsilon, Value& y) {
  affine(offset, {{x, moments.mean, over_deviation(scale, moments, epsilon)}}, y);
}

BatchNormGradients batch_norm_gradients(const Value& dy, const Value& x, const Moments& moments,
                                        const Value& scale, float epsilon, bool moments_of_x) {
  const int64_t channels = x.dim(-1);
  const int64_t pixels = x.size() / channels;
  const Value zeros = Value::zeros(DType::kFloat32, {channels});
  const Value gain = over_deviation(scale, moments, epsilon);
  const Value covariance = sum_products(dy, zeros, x, moments.mean);
  BatchNormGradients result{.x = Value(DType::kFloat32, x.shape()),
                            .scale = over_deviation(covariance, moments, epsilon),
                            .offset = reduce_pixels(Reduction::kSum, dy, channels)};
  if (!moments_of_x) {
    affine(zeros, {{dy, zeros, gain}}, result.x);
    return result;
  }
  const Value mean_dy = per_channel(channels, [&](int64_t c) {
    return result.offset.data<float>()[c] / static_cast<float>(pixels);
  });
  const Value slope = per_channel(channels, [&](int64_t c) {
    return -gain.data<float>()[c] * covariance.data<float>()[c] / static_cast<float>(pixels) /
           (moments.variance.data<float>()[c] + epsilon);
  });
  affine(zeros, {{dy, mean_dy, gain}, {x, moments.mean, slope}}, result.x);
  return result;
}

}  // namespace brook::compute
#endif
