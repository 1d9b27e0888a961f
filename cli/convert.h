#pragma once

// Changing the dtype of an input where nothing is lost.

#include <complex>
#include <cstdint>

#include "core/value.h"

namespace brook::cli {

// Holds every element of every numeric dtype, and bools, exactly.
using Number = std::complex<long double>;

Number number_at(const Value& value, int64_t index);

// Stores the element nearest to `number`. False if `number` is out of the dtype's range.
bool store_nearest(Value& value, int64_t index, Number number);

// Throws kInvalidArgument, which names the first element that would change.
Value convert_exactly(const Value& value, DType dtype);

}  // namespace brook::cli
