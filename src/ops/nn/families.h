#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_batch_norm_ops(OpRegistry& registry);
void register_convolution_ops(OpRegistry& registry);
void register_patch_ops(OpRegistry& registry);
void register_dilation_ops(OpRegistry& registry);
void register_lstm_ops(OpRegistry& registry);
void register_local_response_ops(OpRegistry& registry);
void register_ranking_ops(OpRegistry& registry);
void register_average_pool_ops(OpRegistry& registry);
void register_max_pool_ops(OpRegistry& registry);

}  // namespace brook::ops
