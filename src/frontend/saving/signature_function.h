#pragma once

#include "brook/saved_model.h"

namespace brook {

// The one trace of `function` in the form of a signature: it takes only keywords, and gives a map;
// all are plain tensors. Throws kInvalidArgument if there is no such form.
ConcreteFunction as_signature(const SavedFunction& function);

}  // namespace brook
