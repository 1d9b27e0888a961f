#pragma once

#include "graph/op_def.h"

namespace brook::ops {

void register_audio_ops(OpRegistry& registry);
void register_fft_ops(OpRegistry& registry);

}  // namespace brook::ops
