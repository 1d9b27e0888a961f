#pragma once

// The families of ops on variables.

namespace brook {
class OpRegistry;
}

namespace brook::ops {

void register_optimizer_ops(OpRegistry& registry);
void register_variable_ops(OpRegistry& registry);
void register_variable_part_ops(OpRegistry& registry);

}  // namespace brook::ops
