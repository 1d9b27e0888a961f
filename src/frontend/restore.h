#pragma once

#include "io/saved_model.h"
#include "runtime/session.h"

namespace brook {

// Restores the variables of `model` and runs its init op, in a session on the graph that it was
// read into.
void restore_saved_model(const io::SavedModel& model, Session& session,
                         const RunLimits& limits = {});

}  // namespace brook
