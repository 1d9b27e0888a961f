#pragma once

#include "compute/einsum/equation.h"
#include "graph/gradient.h"

namespace brook::ops {

// The gradient of input `input` of an op that computes `equation` on its one or two inputs.
// `other` is the conjugate of the other factor, or undefined if there is none.
Tensor einsum_input_gradient(const GradientContext& c, const compute::Equation& equation, int input,
                             const Tensor& other);

}  // namespace brook::ops
