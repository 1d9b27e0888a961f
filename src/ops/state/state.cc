#include "ops/groups.h"
#include "ops/state/families.h"

namespace brook::ops {

void register_state_ops(OpRegistry& registry) {
  register_optimizer_ops(registry);
  register_variable_ops(registry);
  register_variable_part_ops(registry);
}

}  // namespace brook::ops
