#pragma once

#include "graph/resources.h"

namespace brook::ops {

// Print and PrintV2 escape control characters, since a model that others wrote must not drive the
// terminal. From now on they do not in the session of `resources`, as in TensorFlow.
void print_verbatim_in(Resources& resources);

}  // namespace brook::ops
