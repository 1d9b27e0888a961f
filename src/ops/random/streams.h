#pragma once

// Where a random op finds its stream. TensorFlow has each distribution in up to four forms, which
// differ in nothing else.

#include <cstdint>
#include <string_view>

#include "compute/random/philox.h"
#include "graph/kernel.h"

namespace brook::ops {

enum class StreamSource {
  kNode,        // The `seed` and `seed2` attrs. The node's stream moves on with every run.
  kSeeds,       // A pair of seeds, as the input after the op's own.
  kKeyCounter,  // Key, counter and algorithm, as the inputs after the first.
  kVariable,    // A variable that holds counter and key, and the algorithm, as the first inputs.
};

struct StreamRequest {
  std::string_view distribution;  // Eager ops have no node: they share a stream for each of these.
  uint64_t blocks;                // How far a stream with state moves on.
  int seeds_input = 1;
};

compute::Philox take_stream(KernelContext& c, StreamSource source, const StreamRequest& request);

}  // namespace brook::ops
