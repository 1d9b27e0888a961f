#include "ops/groups.h"

namespace brook::ops {

void register_array_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
