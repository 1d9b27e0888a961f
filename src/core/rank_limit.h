#pragma once

#include "core/errors.h"

namespace brook {

// TensorFlow's. Without one, a few dozen gathers would double a rank until its shape filled memory.
inline constexpr int kMostAxes = 254;

inline void check_rank_limit(int rank) {
  if (rank <= kMostAxes) return;
  throw invalid_argument("a tensor may have at most {} axes, got {}", kMostAxes, rank);
}

}  // namespace brook
