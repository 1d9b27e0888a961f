#include "ops/groups.h"

namespace brook::ops {

void register_signal_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
