#pragma once

#include "graph/gradient.h"

namespace brook::ops {

// Of FusedBatchNorm, in any version.
Gradients batch_norm_gradient(const GradientContext& c);
// Of FusedBatchNormGrad, in any version.
Gradients batch_norm_grad_gradient(const GradientContext& c);

}  // namespace brook::ops
