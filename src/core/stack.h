#pragma once

// Recursion whose depth a file decides. Fixed limits bound it, but a server's threads may have
// stacks that are too small even for those.

#include <cstddef>

namespace brook {

// Throws kResourceExhausted unless this thread's stack has room for `bytes` more, and then for a
// kernel. Does nothing on a stack that the system does not know of, such as a coroutine's.
void require_stack(size_t bytes = 0);

}  // namespace brook
