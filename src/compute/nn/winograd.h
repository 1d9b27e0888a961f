#pragma once

// Convolution with fewer multiplications (Lavin and Gray, "Fast Algorithms for Convolutional Neural
// Networks", 2016), for float32 with a stride of 1. The image is cut into tiles, each is spread
// over a few points, the contraction engine sums the channels at each point, and the points are
// gathered into outputs. A filter longer than a scheme's is cut into pieces a tile apart.

#include <optional>

#include "compute/nn/convolution.h"
#include "compute/nn/winograd_layout.h"

namespace brook::compute {

// Immutable, so any number of threads may run one plan.
class WinogradPlan {
 public:
  // None if the convolution is not of this kind, or would not gain.
  static std::optional<WinogradPlan> make(const Convolution& convolution, ConvolutionPass pass,
                                          bool constant_filter);

  // What `run` takes in place of the filter.
  Value transform_filter(const Value& filter) const;

  FirstReads first_reads(const Value& transformed) const {
    return product_.first_reads(transformed.data());
  }

  // Writes `result`, with operands and an epilogue as for ConvolutionPlan. An infinity or a NaN
  // would spoil its whole tile, so if there is one this returns false, and the caller must multiply
  // directly.
  bool run(const Value& a, const Value& b, const Epilogue& epilogue, Value& result) const;

 private:
  WinogradPlan(const winograd::Layout& layout, ConvolutionPass pass, bool constant_filter);
  bool convolve(const float* image, const void* filter, const Epilogue& epilogue, float* out) const;
  bool correlate(const float* image, const float* gradient, Value& result) const;

  winograd::Layout layout_;
  ConvolutionPass pass_;
  Value tap_weights_;        // [points and pieces, taps]: the filter's transform.
  ContractionPlan filter_;   // Applies those, or for the filter's gradient their transpose.
  ContractionPlan product_;  // Of one block.
};

}  // namespace brook::compute
