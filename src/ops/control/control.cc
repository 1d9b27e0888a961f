#include "ops/groups.h"

namespace brook::ops {

void register_control_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
