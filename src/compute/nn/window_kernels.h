#pragma once

// The vector loops of the window operations that treat each channel apart: pooling and depthwise
// convolution. Operands are float32 or float64, of one dtype, with channels last and not empty.

#include "compute/contraction.h"
#include "compute/nn/window.h"

namespace brook::compute {

// How a window's taps become one number. Padding takes no part, and kMax propagates NaN.
enum class Fold { kMax, kMean, kWeightedSum };

// The output, of shape `window.output_shape()`. Only kWeightedSum reads `filter`, of shape
// [taps, channels], and the epilogue's bias, residual and bounds.
Value fold_windows(Fold fold, const Window& window, const Value& x, const Value& filter = {},
                   const Epilogue& epilogue = {});

// The gradient of the input. `operand` is the input for kMax, whose first maximum takes all, and
// the filter for kWeightedSum.
Value spread_windows(Fold fold, const Window& window, const Value& dy, const Value& operand = {});

// Whether each element of the input is in exactly one window.
bool covers_input_once(const Window& window);
// `spread_windows` for such a window. `dx` may be the operand of kMax.
void spread_windows_once(Fold fold, const Window& window, const Value& dy, const Value& operand,
                         Value& dx);

// The gradient of kWeightedSum's filter.
Value correlate_windows(const Window& window, const Value& x, const Value& dy);

}  // namespace brook::compute
