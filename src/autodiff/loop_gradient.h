#pragma once

// The gradient of a loop, in either of its forms, is a While that runs the backward pass of the
// body once for each forward iteration. The forward loop pushes each residual onto a list of its
// own, and the backward loop pops it, so n iterations take O(n) time and memory.

#include <span>
#include <string>
#include <vector>

#include "autodiff/step.h"

namespace brook::autodiff {

// A forward loop, whose variable `i` is input and output `i` of its step.
class Loop {
 public:
  std::string name;
  // In the body's graph, the value of each variable before an iteration and after it.
  std::vector<Output> parameters;
  std::vector<Output> results;

  // Appends a variable to the step for each entry: a list of that tensor's values in all
  // iterations, or for a null one, a counter.
  virtual void add_histories(std::span<const Output> tensors) = 0;

 protected:
  ~Loop() = default;
};

// Such a variable before the loop, and after an iteration.
Tensor first_history(Output tensor);
Tensor next_history(const Tensor& history, Output tensor);

Gradients loop_gradients(Step& step, Loop& loop);

}  // namespace brook::autodiff
