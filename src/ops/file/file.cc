#include "ops/file/families.h"
#include "ops/groups.h"

namespace brook::ops {

void register_file_ops(OpRegistry& registry) {
  register_checkpoint_ops(registry);
  register_whole_file_ops(registry);
}

}  // namespace brook::ops
