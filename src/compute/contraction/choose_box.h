#pragma once

// Cache blocking.

#include "compute/contraction/cost.h"

namespace brook::compute::contraction {

// The cheapest box that is found for one thread.
Blocking choose_box(const CostModel& model);

// Cuts a box further to keep `threads` busy. Leaves the summed axes alone, and so the result too.
Blocking divide_box(const CostModel& model, Blocking blocking, int threads);

}  // namespace brook::compute::contraction
