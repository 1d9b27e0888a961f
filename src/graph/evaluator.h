#pragma once

#include <vector>

#include "core/value.h"
#include "graph/op_def.h"

namespace brook {

// Runs one op at once, control flow and calls included. `attrs` are complete and the inputs' dtypes
// checked. Defined by the runtime layer.
std::vector<Value> evaluate(const OpDef& def, const Attrs& attrs, std::vector<Value> inputs);

}  // namespace brook
