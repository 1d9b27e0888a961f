#include "ops/groups.h"

namespace brook::ops {

void register_nn_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
