#include "ops/groups.h"

namespace brook::ops {

void register_state_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
