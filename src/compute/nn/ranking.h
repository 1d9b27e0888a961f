#pragma once

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// The flat int64 indices in `x`, of any real dtype, of the `k` largest elements along its last
// axis, largest first. Of equal elements the first comes first, and NaN is the largest number.
// Takes O(n + k log k) for a row of n. Trusts its caller.
//
// Unless `sorted`, they are left in the order of a heap, as TensorFlow leaves them.
Value top_indices(const Value& x, int64_t k, bool sorted = true);

}  // namespace brook::compute
