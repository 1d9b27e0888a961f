#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_dataflow_ops(OpRegistry& registry);
void register_functional_ops(OpRegistry& registry);
void register_logging_ops(OpRegistry& registry);
void register_tensor_array_ops(OpRegistry& registry);
void register_stack_ops(OpRegistry& registry);
void register_optional_ops(OpRegistry& registry);
void register_list_row_ops(OpRegistry& registry);
void register_list_item_ops(OpRegistry& registry);

}  // namespace brook::ops
