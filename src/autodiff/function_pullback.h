#pragma once

// The backward pass of a function, which calls and branches share.

#include <span>
#include <vector>

#include "autodiff/pullback.h"

namespace brook::autodiff {

struct FunctionPullback {
  // Where a call finds a residual.
  struct Place {
    bool is_argument;  // Otherwise a result.
    int index;
  };

  Pullback pullback;
  std::vector<DType> seeds;  // For each result, the dtype of its seed; kInvalid if it takes none.
  std::vector<int> sources;  // The parameters that get a gradient.
  std::vector<Place> residuals;

  // What the backward function takes for the forward call `step`, whose arguments start at input
  // `first`.
  std::vector<Tensor> arguments(const Step& step, int first) const;
  // One gradient for each input of `step`, from what the backward function gave.
  Gradients gradients(const Step& step, int first, std::span<const Tensor> results) const;
};

// Adds to the results of `forward` the residuals that it does not give yet. `needs` has an entry
// for each parameter.
FunctionPullback pull_back_function(Request& request, const std::string& name,
                                    FunctionBody& forward, std::vector<DType> seeds,
                                    const std::vector<bool>& needs);

// A copy of `function` that knows the types of the inputs of `step`, from input `first` on. Throws
// unless they and its outputs fit the function.
FunctionBody body_for(const GraphFunction& function, const Step& step, int first);

// For each output of `step`, the dtype of the gradient that has reached it, or kInvalid.
std::vector<DType> arrived_dtypes(const Step& step);

}  // namespace brook::autodiff
