#include "ops/groups.h"

namespace brook::ops {

void register_image_ops(OpRegistry& /*registry*/) {}

}  // namespace brook::ops
