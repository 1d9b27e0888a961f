#pragma once

// The families of ops that draw random numbers.

namespace brook {
class OpRegistry;
}

namespace brook::ops {

void register_sampling_ops(OpRegistry& registry);
void register_stream_ops(OpRegistry& registry);

}  // namespace brook::ops
