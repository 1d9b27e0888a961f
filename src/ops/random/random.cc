#include "ops/groups.h"

namespace brook::ops {

void register_random_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
