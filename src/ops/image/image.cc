#include "ops/groups.h"
#include "ops/image/families.h"

namespace brook::ops {

void register_image_ops(OpRegistry& registry) {
  register_codec_ops(registry);
  register_color_ops(registry);
  register_crop_ops(registry);
  register_resize_ops(registry);
  register_suppression_ops(registry);
}

}  // namespace brook::ops
