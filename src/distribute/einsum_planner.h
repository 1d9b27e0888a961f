#pragma once

// Chooses how replicas divide an einsum. It sees only shapes.

#include <optional>
#include <string>
#include <vector>

#include "brook/einsum.h"
#include "brook/sharded.h"

namespace brook::distribute {

struct Division {
  EinsumLabels labels;       // One for each axis: an ellipsis is spelled out.
  std::optional<int> label;  // The one whose range is divided.
  ShardedEinsumPlan plan;
};

Division divide(std::string_view equation, DType dtype, const std::vector<Layout>& operands,
                int replicas, const ShardedEinsumOptions& options);

// With an axis that is not negative. Throws kInvalidArgument if there is no such axis.
Layout checked(Layout layout);

// The first axis that has `label`.
std::optional<int> axis_of(const std::vector<int>& labels, std::optional<int> label);

}  // namespace brook::distribute
