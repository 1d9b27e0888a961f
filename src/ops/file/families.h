#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_checkpoint_ops(OpRegistry& registry);
void register_whole_file_ops(OpRegistry& registry);

}  // namespace brook::ops
