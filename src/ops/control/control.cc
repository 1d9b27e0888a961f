#include "ops/control/families.h"
#include "ops/groups.h"

namespace brook::ops {

void register_control_ops(OpRegistry& registry) {
  register_dataflow_ops(registry);
  register_functional_ops(registry);
  register_logging_ops(registry);
}

}  // namespace brook::ops
