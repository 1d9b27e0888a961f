#include "ops/array/families.h"
#include "ops/groups.h"

namespace brook::ops {

void register_array_ops(OpRegistry& registry) {
  register_block_ops(registry);
  register_concat_ops(registry);
  register_data_format_ops(registry);
  register_diagonal_ops(registry);
  register_fill_ops(registry);
  register_gather_ops(registry);
  register_pad_ops(registry);
  register_partition_ops(registry);
  register_reshape_ops(registry);
  register_reverse_ops(registry);
  register_scatter_ops(registry);
  register_search_ops(registry);
  register_slice_ops(registry);
  register_split_ops(registry);
  register_transpose_ops(registry);
}

}  // namespace brook::ops
