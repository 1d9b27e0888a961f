#pragma once

#include <optional>

#include "compute/contraction/cost.h"

namespace brook::compute::contraction {

struct Choice {
  Scheme scheme;
  Blocking blocking;
  double cycles;  // For one thread.
};

// The cheapest way by estimate, if the kernels offer any. `problem` must be simplified, not empty,
// and not of 64-bit integers. The order of each sum does not depend on `threads`.
std::optional<Choice> choose_scheme(const Contraction& problem, bool has_bias, int threads);

}  // namespace brook::compute::contraction
