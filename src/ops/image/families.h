#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_codec_ops(OpRegistry& registry);
void register_color_ops(OpRegistry& registry);
void register_crop_ops(OpRegistry& registry);
void register_resize_ops(OpRegistry& registry);
void register_suppression_ops(OpRegistry& registry);

}  // namespace brook::ops
