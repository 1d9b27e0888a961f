#pragma once

#include <memory>
#include <span>
#include <vector>

#include "autodiff/walk.h"

namespace brook::autodiff {

// The gradient of `x[i]` is as large as `x`, so a loop over the rows of `x` would take quadratic
// time. This replaces each step that takes one row of one of `tensors` by a step with a sparse
// gradient. Returns the tensors for which there was one.
KeySet read_rows_sparsely(std::vector<std::unique_ptr<Step>>& steps,
                          std::span<const Output> tensors);

}  // namespace brook::autodiff
