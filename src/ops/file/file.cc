#include "ops/groups.h"

namespace brook::ops {

void register_file_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
