#include "ops/groups.h"
#include "ops/nn/families.h"

namespace brook::ops {

void register_nn_ops(OpRegistry& registry) {
  register_average_pool_ops(registry);
  register_batch_norm_ops(registry);
  register_convolution_ops(registry);
  register_dilation_ops(registry);
  register_local_response_ops(registry);
  register_lstm_ops(registry);
  register_max_pool_ops(registry);
  register_patch_ops(registry);
  register_ranking_ops(registry);
}

}  // namespace brook::ops
