#pragma once

// The families of ops on sparse and ragged tensors.

namespace brook {
class OpRegistry;
}

namespace brook::ops {

void register_ragged_ops(OpRegistry& registry);
void register_ragged_to_dense_ops(OpRegistry& registry);
void register_sparse_arithmetic_ops(OpRegistry& registry);
void register_sparse_fill_ops(OpRegistry& registry);
void register_sparse_layout_ops(OpRegistry& registry);
void register_sparse_reduction_ops(OpRegistry& registry);
void register_sparse_softmax_ops(OpRegistry& registry);

}  // namespace brook::ops
