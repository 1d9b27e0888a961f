#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_decompose_ops(OpRegistry& registry);
void register_einsum_ops(OpRegistry& registry);
void register_matmul_ops(OpRegistry& registry);
void register_solve_ops(OpRegistry& registry);

}  // namespace brook::ops
