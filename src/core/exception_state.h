#pragma once

#include <exception>

namespace brook {

// Where the C++ runtime was loaded by dlopen, as in Python, a thread's first throw allocates, and
// aborts if it cannot. So a thread calls this while there is still memory.
inline void reserve_exception_state() {
  [[maybe_unused]] const volatile int count = std::uncaught_exceptions();
}

}  // namespace brook
