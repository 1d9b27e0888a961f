#include "ops/groups.h"
#include "ops/math/families.h"

namespace brook::ops {

void register_math_ops(OpRegistry& registry) {
  math::register_activation_ops(registry);
  math::register_add_n_ops(registry);
  math::register_arithmetic_ops(registry);
  math::register_bias_ops(registry);
  math::register_broadcast_args_ops(registry);
  math::register_cast_ops(registry);
  math::register_check_numerics_ops(registry);
  math::register_comparison_ops(registry);
  math::register_complex_ops(registry);
  math::register_cross_ops(registry);
  math::register_fake_quantize_ops(registry);
  math::register_histogram_ops(registry);
  math::register_reduction_ops(registry);
  math::register_scan_ops(registry);
  math::register_segment_ops(registry);
  math::register_select_ops(registry);
  math::register_sequence_ops(registry);
  math::register_softmax_ops(registry);
  math::register_sparse_segment_ops(registry);
  math::register_special_ops(registry);
  math::register_unary_ops(registry);
}

}  // namespace brook::ops
