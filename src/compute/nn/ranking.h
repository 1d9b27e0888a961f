#pragma once

#include <cstdint>

#include "core/value.h"

namespace brook::compute {

// The flat int64 indices in `x`, of any real dtype, of the `k` largest elements along its last
// axis, largest first. Of equal elements the first comes first, and NaN is the largest number.
// Takes O(n + k log k) for a row of n. Trusts its caller.
Value top_indices(const Value& x, int64_t k);

}  // namespace brook::compute
