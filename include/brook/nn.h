#pragma once

// Convolution, pooling, normalization and ranking, with the names and meanings of `tf.nn`.
//
// An input has the shape [batch, spatial axes..., channels], or [batch, channels, spatial axes...]
// with `channels_first`. Strides and dilations have one entry for each spatial axis, or one for
// all.

#include <cstdint>
#include <vector>

#include "brook/math.h"
#include "brook/tensor.h"

namespace brook {

enum class Padding {
  kValid,  ///< None: every window lies inside the input.
  kSame,   ///< Enough that an axis of size n gives n / stride outputs, rounded up.
};

struct ConvOptions {
  std::vector<int64_t> strides = {1};
  Padding padding = Padding::kValid;
  std::vector<int64_t> dilations = {1};
  bool channels_first = false;
};

/// `filter` has the shape [window..., input channels, output channels]. If `x` has a multiple of
/// those input channels, the convolution is grouped.
BROOK_API Tensor conv1d(const Operand& x, const Operand& filter, const ConvOptions& = {});
BROOK_API Tensor conv2d(const Operand& x, const Operand& filter, const ConvOptions& = {});
BROOK_API Tensor conv3d(const Operand& x, const Operand& filter, const ConvOptions& = {});

/// The transpose of a convolution of an input of `output_shape`, so `filter` has the shape
/// [window..., output channels, input channels].
BROOK_API Tensor conv1d_transpose(const Operand& x, const Operand& filter,
                                  const Operand& output_shape, const ConvOptions& = {});
BROOK_API Tensor conv2d_transpose(const Operand& x, const Operand& filter,
                                  const Operand& output_shape, const ConvOptions& = {});
BROOK_API Tensor conv3d_transpose(const Operand& x, const Operand& filter,
                                  const Operand& output_shape, const ConvOptions& = {});

/// Filters each channel on its own. `filter` has the shape [height, width, channels, multiplier],
/// and the result has channels * multiplier channels.
BROOK_API Tensor depthwise_conv2d(const Operand& x, const Operand& filter, const ConvOptions& = {});

struct PoolOptions {
  std::vector<int64_t> strides = {};  ///< By default the window's size.
  Padding padding = Padding::kValid;
  bool channels_first = false;
};

/// `window` has a size for each of the 1 to 3 spatial axes. Padding takes no part in the result.
BROOK_API Tensor max_pool(const Operand& x, const std::vector<int64_t>& window,
                          const PoolOptions& = {});
BROOK_API Tensor avg_pool(const Operand& x, const std::vector<int64_t>& window,
                          const PoolOptions& = {});

struct Moments {
  Tensor mean;
  Tensor variance;  ///< Of the population: the divisor is n.
};

BROOK_API Moments moments(const Operand& x, const Axes& axes, ReduceOptions = {});

/// `(x - mean) / sqrt(variance + epsilon) * scale + offset`, where all five broadcast.
BROOK_API Tensor batch_normalization(const Operand& x, const Operand& mean, const Operand& variance,
                                     const Operand& offset, const Operand& scale,
                                     double epsilon = 1e-3);

/// `x / sqrt(max(sum(x * x), epsilon))`, with the sum over `axes`.
BROOK_API Tensor l2_normalize(const Operand& x, const Axes& axes = Axes::all(),
                              double epsilon = 1e-12);
/// `sum(x * x) / 2`.
BROOK_API Tensor l2_loss(const Operand& x);

struct LocalResponseOptions {
  int depth_radius = 5;
  float bias = 1;
  float alpha = 1;
  float beta = 0.5F;
};

/// Divides each element of a batch of images by `pow(bias + alpha * sum, beta)`, where `sum` adds
/// the squares of the pixel's channels that are at most `depth_radius` away.
BROOK_API Tensor local_response_normalization(const Operand& x, LocalResponseOptions = {});

struct TopK {
  Tensor values;
  Tensor indices;  ///< int32
};

/// The `k` largest elements along the last axis, largest first. Of equal ones the first comes
/// first, and NaN counts as the largest number.
BROOK_API TopK top_k(const Operand& x, const Operand& k = 1);
/// For each row of `predictions`, whether fewer than `k` classes score above its target class.
BROOK_API Tensor in_top_k(const Operand& targets, const Operand& predictions, const Operand& k);

}  // namespace brook
