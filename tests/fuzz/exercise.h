#pragma once

// What the targets do with a model that they have loaded.

#include "brook/model.h"
#include "brook/trace.h"

namespace brook::testing {

// A small tensor that fits `spec`, with `size` where that leaves one open. Throws if there is none.
Tensor sample_of(const TensorSpec& spec, int64_t size = 2);

// Runs each signature in the ways that compile differently, and differentiates it. Also fetches and
// feeds two nodes that `choice` picks. Throws the refusal of a signature's first run.
void exercise(const Model& model, size_t choice);

}  // namespace brook::testing
