#pragma once

// Changing variables in the same way eagerly, in a function, and in a v1::Graph, where nothing runs
// unless it is fetched. Tapes do not record the change.

#include <functional>

#include "brook/optimizers.h"

namespace brook::nn {

// A variable of the same shape, kind and partitioning, named after both.
Variable make_slot(const Variable& variable, const Optimizer::Slot& slot);

// Returns a bool scalar. In a v1::Graph, `update` happens in the runs that fetch it.
Tensor run_update(const std::function<void()>& update);

// Returns `result`. In a v1::Graph, `update` happens after that is computed, in the runs that use
// it.
Tensor after_update(const Tensor& result, const std::function<void()>& update);

}  // namespace brook::nn
