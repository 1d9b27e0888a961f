#include "ops/groups.h"

#include "graph/op_def.h"

namespace brook {

std::span<const ops::Group> ops::groups() {
  static constexpr Group kGroups[] = {
      {"Constants and placeholders", register_basic_ops},
      {"Math", register_math_ops},
      {"Arrays", register_array_ops},
      {"Einsum and linear algebra", register_linalg_ops},
      {"Neural networks", register_nn_ops},
      {"Variables and optimizers", register_state_ops},
      {"Control flow, TensorArrays and lists", register_control_ops},
      {"Random numbers", register_random_ops},
      {"Images", register_image_ops},
      {"Signals and audio", register_signal_ops},
      {"Strings, tables and examples", register_text_ops},
      {"Sparse and ragged tensors", register_sparse_ops},
      {"Files and checkpoints", register_file_ops},
  };
  return kGroups;
}

void register_builtin_ops(OpRegistry& registry) {
  for (const ops::Group& group : ops::groups()) group.register_ops(registry);
  ops::register_collective_ops(registry);
}

}  // namespace brook
