#pragma once

// The handles of TensorArrays: a resource in the V3 ops, and a pair of strings in the V2 ops.

#include <memory>

#include "graph/kernel.h"
#include "ops/control/tensor_array.h"

namespace brook::ops {

// Sets output 0, in its dtype, to a handle that keeps `array` alive.
void output_array(KernelContext& c, std::shared_ptr<TensorArray> array);

// The array of input 0. Throws kNotFound for strings that name none.
std::shared_ptr<TensorArray> input_array(KernelContext& c);

}  // namespace brook::ops
