#pragma once

// The one way to use an op: it runs at once, or adds a node to the current trace.

#include <string_view>
#include <vector>

#include "brook/raw_op.h"
#include "core/value.h"

namespace brook {

// As `raw_op`. A concrete tensor in a trace becomes a constant.
std::vector<Tensor> apply_op(std::string_view op, const Operands& inputs, const Attrs& attrs = {});

// The first output.
Tensor op(std::string_view op, const Operands& inputs, const Attrs& attrs = {});

// A concrete tensor that shares `value`.
Tensor to_tensor(Value value);
// Throws kFailedPrecondition if `tensor` is symbolic.
const Value& value_of(const Tensor& tensor);
// The value of a concrete tensor, or of a symbolic one that is known before the graph runs.
// Undefined otherwise.
Value static_value(const Tensor& tensor);

}  // namespace brook
