#pragma once

#include "brook/detail/export.h"

namespace brook {

/// Sets how many threads an op may use, for the whole process. 0 restores the default: the
/// environment variable `BROOK_THREADS`, or else the cores that the process may run on. Results do
/// not depend on it. Throws `kInvalidArgument` if `count` is negative.
BROOK_API void set_num_threads(int count);
BROOK_API int num_threads();

}  // namespace brook
