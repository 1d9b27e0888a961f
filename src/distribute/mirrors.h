#pragma once

// Which variables are mirrored, and by which strategy. Any thread may call these.

#include <memory>
#include <optional>

#include "brook/distribute.h"

namespace brook::distribute {

// Gives a new variable the value that it has on rank 0, and notes it.
void add_mirror(const Variable& variable, const std::shared_ptr<const Strategy::Impl>& strategy);

// None unless `strategy` mirrors `variable`.
std::optional<Aggregation> aggregation_of(const Variable& variable, const Strategy::Impl& strategy);

}  // namespace brook::distribute
