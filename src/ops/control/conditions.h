#pragma once

// How the functional ops read their conditions and call their functions. The runtime uses these
// too.

#include <cstddef>
#include <vector>

#include "core/value.h"
#include "graph/kernel.h"

namespace brook::ops {

// A scalar is true unless it is zero or the empty string. Any other tensor is true unless it is
// empty.
bool to_bool(const Value& condition);

// Which of a Case's `count` branches an int32 scalar chooses: the last, if it is out of range.
size_t chosen_branch(const Value& index, size_t count);

// Calls `function`, and throws unless its results have `dtypes`.
std::vector<Value> call_for(const std::vector<DType>& dtypes, const AttrValue::Function& function,
                            std::vector<Value> arguments, RunContext& run);

}  // namespace brook::ops
