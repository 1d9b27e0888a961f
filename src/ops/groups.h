#pragma once

// Each folder of src/ops is a group. The file that bears its name registers its families.

#include <span>
#include <string_view>

namespace brook {
class OpRegistry;
}

namespace brook::ops {

struct Group {
  std::string_view title;
  void (*register_ops)(OpRegistry&);
};

std::span<const Group> groups();

void register_basic_ops(OpRegistry& registry);
void register_math_ops(OpRegistry& registry);
void register_array_ops(OpRegistry& registry);
void register_state_ops(OpRegistry& registry);
void register_nn_ops(OpRegistry& registry);
void register_image_ops(OpRegistry& registry);
void register_linalg_ops(OpRegistry& registry);
void register_signal_ops(OpRegistry& registry);
void register_random_ops(OpRegistry& registry);
void register_text_ops(OpRegistry& registry);
void register_sparse_ops(OpRegistry& registry);
void register_control_ops(OpRegistry& registry);
void register_file_ops(OpRegistry& registry);
// Defined by the layer `distribute`. They are the library's own, and in no group.
void register_collective_ops(OpRegistry& registry);

}  // namespace brook::ops
