#pragma once

// Conversion between numeric dtypes and bool, as TensorFlow's Cast does it.

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// Converts `count` adjacent elements on the calling thread.
void cast_elements(DType from_dtype, const void* from, DType to_dtype, void* to, int64_t count);

// Shares the elements if `x` already has that dtype.
Value cast(const Value& x, DType dtype);

}  // namespace brook::compute
