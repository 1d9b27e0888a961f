#include "ops/groups.h"

namespace brook::ops {

void register_sparse_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
