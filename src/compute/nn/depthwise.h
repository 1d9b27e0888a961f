#pragma once

// The common depthwise convolutions, with their weights in registers: float32, two axes, a square
// window of 3 or 5, a stride of 1 or 2. Trusts its caller.

#include <cstdint>
#include <span>

#include "compute/contraction.h"
#include "compute/nn/window.h"

namespace brook::compute {

inline constexpr int kMostDepthwiseTaps = 5;  // Along one axis.

bool suits_depthwise_rows(const Window& window);

// Writes adjacent rows of one image to `out`. `rows` are the input rows that their windows cover,
// null where those are padding. Of the epilogue it heeds the bias and the bounds.
void depthwise_rows(const Window& window, std::span<const float* const> rows, const float* filter,
                    const Epilogue& epilogue, float* out);

// All the rows, in parallel.
Value convolve_depthwise(const Window& window, const Value& x, const Value& filter,
                         const Epilogue& epilogue);

}  // namespace brook::compute
