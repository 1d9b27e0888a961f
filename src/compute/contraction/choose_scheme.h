#pragma once

#include <optional>

#include "compute/contraction/cost.h"

namespace brook::compute::contraction {

struct Choice {
  Scheme scheme;
  Blocking blocking;
  double cycles;  // For one thread.
};

// The cheapest way by estimate, if the kernels offer any. `problem` must be simplified, of a
// floating or complex dtype, and not empty. The order of each sum does not depend on `threads`.
std::optional<Choice> choose_scheme(const Contraction& problem, bool has_bias, int threads);

}  // namespace brook::compute::contraction
