#include "ops/groups.h"

#include "graph/op_def.h"

namespace brook {

void register_builtin_ops(OpRegistry& registry) {
  ops::register_basic_ops(registry);
  ops::register_math_ops(registry);
  ops::register_array_ops(registry);
  ops::register_state_ops(registry);
  ops::register_nn_ops(registry);
  ops::register_image_ops(registry);
  ops::register_linalg_ops(registry);
  ops::register_signal_ops(registry);
  ops::register_random_ops(registry);
  ops::register_text_ops(registry);
  ops::register_sparse_ops(registry);
  ops::register_control_ops(registry);
  ops::register_file_ops(registry);
}

}  // namespace brook
