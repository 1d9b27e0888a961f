#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_dataflow_ops(OpRegistry& registry);
void register_functional_ops(OpRegistry& registry);
void register_logging_ops(OpRegistry& registry);

}  // namespace brook::ops
