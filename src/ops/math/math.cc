#include "ops/groups.h"

namespace brook::ops {

void register_math_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
