#pragma once

// The passes over an image that batch normalization makes. Everything is float32. Images have their
// channels last and are not empty; a per-channel operand is a vector. Trusts its caller.

#include "core/value.h"

namespace brook::compute {

struct Moments {
  Value mean;
  Value variance;  // Without Bessel's correction.
};

// Two passes, so that a large mean does not swamp the variance.
Moments channel_moments(const Value& x);

// Writes (x - mean) / sqrt(variance + epsilon) * scale + offset to `y`, which may be `x`.
void batch_norm(const Value& x, const Moments& moments, const Value& scale, const Value& offset,
                float epsilon, Value& y);

struct BatchNormGradients {
  Value x;
  Value scale;
  Value offset;
};

// If `moments_of_x`, the gradient also flows through the moments.
BatchNormGradients batch_norm_gradients(const Value& dy, const Value& x, const Moments& moments,
                                        const Value& scale, float epsilon, bool moments_of_x);

}  // namespace brook::compute
