#pragma once

// The one image resampler. Images are [batch, height, width, channels]. Trusts its caller.

#include "compute/image/taps.h"
#include "core/value.h"

namespace brook::compute {

// Weighted sums of the pixels of float32 images.
Value resample(const Value& images, const AxisTaps& rows, const AxisTaps& columns);

// The same for any numeric dtype, where each position has one tap, of weight 1.
Value pick_pixels(const Value& images, const AxisTaps& rows, const AxisTaps& columns);

// Adds the gradient of the images to `dx`. Each of the two is float32 or float64.
void add_resample_gradient(const Value& dy, const AxisTaps& rows, const AxisTaps& columns,
                           Value& dx);

}  // namespace brook::compute
