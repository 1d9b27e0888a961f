#pragma once

// The library's one thread pool.

#include <cstdint>

#include "core/function_ref.h"

namespace brook {

// How many threads, the caller among them, a parallel loop started here may use. 1 inside another.
int max_threads();

// Calls `task(index, thread)` once for each index in [0, count). `thread` is below max_threads(),
// and no two calls with one `thread` overlap. Thread t starts on the t-th contiguous share of the
// indices, so repeated loops find their data in the same core's cache, and then helps the others.
// If another caller has the pool, the loop runs on this thread alone. Rethrows the first exception.
void parallel_tasks(int64_t count, FunctionRef<void(int64_t index, int thread)> task);

// Below about this many cycles of work, waking another thread costs more than it saves.
inline constexpr int64_t kMinParallelCycles = 20'000;

void parallel_ranges(int64_t count, double cycles_each, FunctionRef<void(int64_t, int64_t)> body);

// Calls `body(begin, end)` on ranges that cover [0, count), where an item costs about
// `cycles_each`. The ranges depend on the number of threads, so a result must not depend on where
// they are cut.
template <class Body>
void parallel_for(int64_t count, double cycles_each, const Body& body) {
  if (static_cast<double>(count) * cycles_each >= kMinParallelCycles) {
    parallel_ranges(count, cycles_each, body);
  } else if (count > 0) {
    body(int64_t{0}, count);
  }
}

// Sets max_threads() on this thread while it lives. 0 changes nothing.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  int previous_;
};

}  // namespace brook
