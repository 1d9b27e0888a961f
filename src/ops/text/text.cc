#include "ops/groups.h"

namespace brook::ops {

void register_text_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
