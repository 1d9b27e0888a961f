#pragma once

#include "graph/op_def.h"

namespace brook::ops::math {

void register_activation_ops(OpRegistry& registry);
void register_add_n_ops(OpRegistry& registry);
void register_arithmetic_ops(OpRegistry& registry);
void register_bias_ops(OpRegistry& registry);
void register_broadcast_args_ops(OpRegistry& registry);
void register_cast_ops(OpRegistry& registry);
void register_check_numerics_ops(OpRegistry& registry);
void register_comparison_ops(OpRegistry& registry);
void register_complex_ops(OpRegistry& registry);
void register_cross_ops(OpRegistry& registry);
void register_fake_quantize_ops(OpRegistry& registry);
void register_histogram_ops(OpRegistry& registry);
void register_reduction_ops(OpRegistry& registry);
void register_scan_ops(OpRegistry& registry);
void register_segment_ops(OpRegistry& registry);
void register_select_ops(OpRegistry& registry);
void register_sequence_ops(OpRegistry& registry);
void register_softmax_ops(OpRegistry& registry);
void register_sparse_segment_ops(OpRegistry& registry);
void register_special_ops(OpRegistry& registry);
void register_unary_ops(OpRegistry& registry);

}  // namespace brook::ops::math
