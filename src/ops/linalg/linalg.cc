#include "ops/groups.h"

namespace brook::ops {

void register_linalg_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
