#include "ops/groups.h"
#include "ops/sparse/families.h"

namespace brook::ops {

void register_sparse_ops(OpRegistry& registry) {
  register_ragged_ops(registry);
  register_ragged_to_dense_ops(registry);
  register_sparse_arithmetic_ops(registry);
  register_sparse_fill_ops(registry);
  register_sparse_layout_ops(registry);
  register_sparse_reduction_ops(registry);
  register_sparse_softmax_ops(registry);
}

}  // namespace brook::ops
