#pragma once

// Zeros and sums of tensors of any dtype, lists and optionals among them. A null handle counts as
// zero.

#include "core/value.h"

namespace brook::ops {

Value zeros_like_value(const Value& x);

// Reuses the memory of `a` or `b` if it has no other owner. What has no sum (bools, strings,
// resources) gives `a`. Throws kInvalidArgument if the two differ in dtype, shape or structure.
Value add_values(Value a, Value b);

// The depth of an object that holds `element`. Throws if it is so great that walking or destroying
// the object could overflow the stack.
int depth_around(const Value& element);

}  // namespace brook::ops
