#pragma once

// The backward pass of a part of a graph, as a function.

#include <span>
#include <vector>

#include "autodiff/walk.h"
#include "graph/function.h"

namespace brook::autodiff {

// How a gradient is spread over results: none, one dense tensor, or values, indices and dense
// shape.
struct Layout {
  enum class Form { kNone, kDense, kSparse };
  Form form = Form::kNone;
  DType dtype = DType::kInvalid;
};

struct Pullback {
  FunctionPtr function;  // From the seeds and the residuals to the gradients that are not none.
  std::vector<Layout> layouts;  // One for each source.
};

// The gradients in the results of a pullback's function.
Gradients gradients_in(std::span<const Tensor> results, std::span<const Layout> layouts);

// A tensor of a forward graph whose gradient, of `dtype`, is given.
struct Target {
  Output output;
  DType dtype;
};

// A tensor of a forward graph whose gradient is wanted.
struct Source {
  Output output;
  // If this is set, its gradient is dense, and zeros of this dtype instead of none.
  DType dense_dtype = DType::kInvalid;
};

// Walks `steps`. Puts into `residuals` the forward tensors that the function takes after the seeds;
// see BackwardTrace, also for `invariants`. There must be a source.
Pullback pull_back(Request& request, const std::string& name, Steps steps,
                   std::span<const Target> targets, std::span<const Source> sources,
                   std::span<const Output> invariants, std::vector<Output>& residuals);

}  // namespace brook::autodiff
