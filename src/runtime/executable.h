#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "compile/program.h"
#include "runtime/fused.h"
#include "runtime/run.h"

namespace brook {

class Machine;

// A program, and a pool of machines that have run it. Thread-safe.
class Executable {
 public:
  explicit Executable(compile::Program program);
  ~Executable();

  const compile::Program& program() const { return program_; }

  // Checks the feeds, runs the program and returns its fetches.
  std::vector<Value> run(std::span<const Value> feeds, Run& run);
  // The same, but moves from the feeds, so that their memory may be reused.
  std::vector<Value> run_taking(std::span<Value> feeds, Run& run);

 private:
  template <class Feed>
  std::vector<Value> run_on_idle_machine(std::span<Feed> feeds, Run& run);

  const compile::Program program_;
  std::vector<FusedPlans> fused_plans_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Machine>> idle_;
};

}  // namespace brook
