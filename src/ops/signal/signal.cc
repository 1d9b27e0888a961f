#include "ops/groups.h"
#include "ops/signal/families.h"

namespace brook::ops {

void register_signal_ops(OpRegistry& registry) {
  register_audio_ops(registry);
  register_fft_ops(registry);
}

}  // namespace brook::ops
