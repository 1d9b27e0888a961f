#pragma once

#include "autodiff/step.h"

namespace brook::autodiff {

// In a graph, `custom_gradient` is an IdentityN of the results, the inputs and what the gradient
// function captures, with that function in an attr that TensorFlow ignores.
bool has_custom_gradient(const Attrs& attrs);
Gradients call_custom_gradient(Step& step);

}  // namespace brook::autodiff
