#include "ops/groups.h"
#include "ops/random/families.h"

namespace brook::ops {

void register_random_ops(OpRegistry& registry) {
  register_sampling_ops(registry);
  register_stream_ops(registry);
}

}  // namespace brook::ops
