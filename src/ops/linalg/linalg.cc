#include "ops/groups.h"
#include "ops/linalg/families.h"

namespace brook::ops {

void register_linalg_ops(OpRegistry& registry) {
  register_decompose_ops(registry);
  register_einsum_ops(registry);
  register_matmul_ops(registry);
  register_solve_ops(registry);
}

}  // namespace brook::ops
