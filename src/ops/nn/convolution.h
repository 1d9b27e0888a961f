#pragma once

#include <string_view>

#include "brook/raw_op.h"
#include "compute/nn/convolution.h"

namespace brook::ops {

// What a Conv2D, Conv3D or DepthwiseConv2dNative node does with operands of these shapes. Throws as
// its kernel would.
compute::Convolution describe_convolution(std::string_view op, const Attrs& attrs,
                                          const Shape& input, const Shape& filter);

}  // namespace brook::ops
