#pragma once

// A depthwise convolution with an ordinary one before it, a pointwise one after it, or both. They
// run a row at a time, so the tensors between them never leave the cache of one core.

#include <optional>

#include "compute/nn/convolution.h"

namespace brook::compute {

// Float32, with the channels last. Immutable, so any number of threads may run one plan.
class SeparablePlan {
 public:
  // The filter is constant. Of the epilogue, the bias must outlive the plan, and the bounds count.
  struct Stage {
    Convolution convolution;
    Value filter;
    Epilogue epilogue;
  };

  // Whether the convolutions are of these kinds, and would gain. Null stands for none.
  static bool suits(const Convolution* before, const Convolution& depthwise,
                    const Convolution* after);

  SeparablePlan(const std::optional<Stage>& before, const Stage& depthwise,
                const std::optional<Stage>& after);

  // `residual` is null, or is added to the result of the pointwise convolution.
  Value run(const Value& x, const float* residual, const FirstReads& next = {}) const;

  int64_t packed_bytes() const { return weights_.byte_size(); }
  FirstReads first_reads() const;

 private:
  // A stage, once its filter is among the weights.
  struct Part {
    Convolution convolution;
    Epilogue epilogue;
    ContractionPlan row_plan = {};  // Of an ordinary convolution: one row of outputs.
    const float* filter = nullptr;
  };
  class Band;

  std::optional<Part> before_;
  Part depthwise_;
  std::optional<Part> after_;
  Value weights_;  // All the filters, in one piece that can be fetched ahead.
};

}  // namespace brook::compute
