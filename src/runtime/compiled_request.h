#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/function_ref.h"
#include "runtime/executable.h"

namespace brook {

// The two programs of a request. The special one is for the shapes and the weights of one run, at
// first the first. The general one is compiled when a run has others. Thread-safe.
class CompiledRequest {
 public:
  // Compiles the special program if it is given the shapes of the feeds.
  using Compile = FunctionRef<compile::Program(std::optional<std::span<const Shape>>)>;

  // Threads that come at once may each compile. That costs less than making a run with a deadline
  // wait.
  std::shared_ptr<Executable> program_for(std::span<const Value> feeds, Compile compile);

 private:
  // Notes a run that the special program cannot do. Returns whether to make it one.
  bool deserves_special(const std::vector<Shape>& shapes);

  std::mutex mutex_;
  std::shared_ptr<Executable> special_;
  std::shared_ptr<Executable> general_;
  std::vector<Shape> last_shapes_;
  int64_t repeats_ = 0;   // Runs in a row that had those, and were not special.
  int64_t patience_ = 0;  // How many it takes. It grows, so that compiling stays rare.
};

}  // namespace brook
