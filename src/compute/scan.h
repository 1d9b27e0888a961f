#pragma once

// Walks along one axis: running totals, and the place of the largest or smallest element.

#include "core/value.h"

namespace brook::compute {

enum class Scan { kSum, kProduct, kLogSumExp };

struct ScanOrder {
  bool exclusive = false;
  bool reverse = false;
};

// `axis` is in [0, rank). The half types accumulate in float32.
Value scan(Scan kind, const Value& x, int axis, ScanOrder order);

enum class Extreme { kLargest, kSmallest };

// The first int64 index along `axis`, which must not be empty, at which `x` is at its extreme. NaN
// is passed over. The result lacks that axis.
Value index_of_extreme(Extreme extreme, const Value& x, int axis);

}  // namespace brook::compute
