#pragma once

#include "core/value.h"

namespace brook::compute {

// Both work along the last axis of a float tensor of rank 1 or more. `out` has the dtype and shape
// of `logits`, and may share its elements.
void softmax(const Value& logits, Value& out);
void log_softmax(const Value& logits, Value& out);

}  // namespace brook::compute
