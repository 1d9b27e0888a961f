#pragma once

// Convolution in any number of dimensions, and its two gradients. Trusts its caller.

#include <cstdint>
#include <memory>
#include <vector>

#include "compute/contraction.h"
#include "compute/nn/window.h"

namespace brook::compute {

// The filter's shape is [window..., channels / groups, output_channels]. Each group of output
// channels sees one group of input channels, so a depthwise convolution has a group per channel.
struct Convolution {
  DType dtype = DType::kFloat32;
  Window window = {};
  int64_t output_channels = 0;
  int64_t groups = 1;
  bool channels_first = false;  // Of the input and the output.

  Shape input_shape() const;
  Shape filter_shape() const;
  Shape output_shape() const;
  bool operator==(const Convolution&) const = default;
};

// Which of a convolution's three tensors is computed from the other two.
enum class ConvolutionPass {
  kOutput,          // From the input and the filter.
  kInputGradient,   // From the output's gradient and the filter.
  kFilterGradient,  // From the input and the output's gradient.
};

// `weights` times a vector that repeats along their last axes; unchanged if that is undefined.
Value scale_channels(const Value& weights, const Value& scale);

class WinogradPlan;

// Contractions that read their first operand, padded once if need be, through overlapping strides;
// no patch is ever copied out. Depthwise convolutions have kernels of their own, and Winograd's
// method is used where it pays. Immutable, so any number of threads may run one plan.
class ConvolutionPlan {
 public:
  // With `constant_filter`, which is for kOutput, `run` takes what `pack_filter` returns.
  ConvolutionPlan(const Convolution& convolution, ConvolutionPass pass,
                  bool constant_filter = false);

  // The filter, times `scale` as in `scale_channels`, as `run` reads it best. That may be `filter`
  // itself.
  Value pack_filter(const Value& filter, const Value& scale = {}) const;

  // Within such a filter.
  FirstReads first_reads(const Value& packed) const;

  bool uses_winograd() const { return method_ == Method::kWinograd; }

  // The operands are in the order that ConvolutionPass lists them. Only kOutput in float32 with the
  // channels last takes an epilogue: a bias for each output channel, a residual shaped like the
  // output, and bounds.
  Value run(const Value& a, const Value& b, const Epilogue& epilogue = {}) const;

  // Whether `run_into` may be called. Its result may be the residual itself, which saves a third of
  // a wide layer's traffic.
  bool can_run_into() const { return method_ == Method::kContractions && !leaves_gaps_; }
  void run_into(const Value& a, const Value& b, const Epilogue& epilogue, Value& result) const;

 private:
  enum class Method { kZeros, kDepthwise, kWinograd, kContractions };

  // A contraction, and where it starts in each tensor, in elements.
  struct Piece {
    ContractionPlan plan;
    int64_t a = 0;
    int64_t b = 0;
    int64_t c = 0;
  };

  void plan_contractions();
  void plan_over_input();
  void plan_input_gradient();
  Value run_depthwise(const Value& a, const Value& b, const Epilogue& epilogue) const;
  Value run_winograd(const Value& a, const Value& b, const Epilogue& epilogue) const;

  Convolution convolution_;
  ConvolutionPass pass_;
  bool constant_filter_;
  Method method_ = Method::kContractions;
  Shape result_shape_;
  Shape padded_shape_;        // Of the first operand.
  Dims padded_begin_;         // Where its first element is, once it is padded.
  bool leaves_gaps_ = false;  // Whether some of the result is written by no piece.
  std::vector<Piece> pieces_;
  std::shared_ptr<const WinogradPlan> winograd_;
};

}  // namespace brook::compute
