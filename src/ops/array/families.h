#pragma once

// The families of ops that move elements without arithmetic.

namespace brook {
class OpRegistry;
}

namespace brook::ops {

void register_block_ops(OpRegistry& registry);
void register_concat_ops(OpRegistry& registry);
void register_data_format_ops(OpRegistry& registry);
void register_diagonal_ops(OpRegistry& registry);
void register_fill_ops(OpRegistry& registry);
void register_gather_ops(OpRegistry& registry);
void register_pad_ops(OpRegistry& registry);
void register_partition_ops(OpRegistry& registry);
void register_reshape_ops(OpRegistry& registry);
void register_reverse_ops(OpRegistry& registry);
void register_scatter_ops(OpRegistry& registry);
void register_search_ops(OpRegistry& registry);
void register_slice_ops(OpRegistry& registry);
void register_split_ops(OpRegistry& registry);
void register_transpose_ops(OpRegistry& registry);

}  // namespace brook::ops
