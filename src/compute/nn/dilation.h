#pragma once

// Grayscale dilation: the largest sum of a tap's input and its entry in the filter. Operands have
// one real dtype, and padding takes no part. Trusts its caller.

#include "compute/nn/convolution.h"

namespace brook::compute {

// The result has the shape of what `pass` names. Only the gradients read `dy`, which goes to the
// first of equal sums.
Value dilate(ConvolutionPass pass, const Window& window, const Value& x, const Value& filter,
             const Value& dy);

}  // namespace brook::compute
