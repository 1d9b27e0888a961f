#include "ops/control/families.h"
#include "ops/groups.h"

namespace brook::ops {

void register_control_ops(OpRegistry& registry) {
  register_dataflow_ops(registry);
  register_functional_ops(registry);
  register_logging_ops(registry);
  register_tensor_array_ops(registry);
  register_stack_ops(registry);
  register_optional_ops(registry);
  register_list_row_ops(registry);
  register_list_item_ops(registry);
}

}  // namespace brook::ops
