#pragma once

#include <atomic>
#include <chrono>

#include "graph/kernel.h"
#include "runtime/session.h"

namespace brook {

// From now on, a run that this thread starts calls `poll` between its steps, about ten times a
// second, and ends with what that throws. This is how a host language handles its signals.
void set_run_poll(void (*poll)());

// One run, as its kernels see it. What it is given must outlive it.
class Run final : public RunContext {
 public:
  // The deadline starts now. Setting `closing` ends the run.
  Run(Resources& resources, const SessionOptions& options, const RunLimits& limits,
      const std::atomic<bool>& closing);
  // An eager run: the resources of the process, and no limits.
  Run();

  // False if `check_cancelled` is sure not to throw. Cheap enough to ask at every step.
  bool may_be_cancelled() const { return has_limits_ || closing_.load(std::memory_order_relaxed); }

  // Null unless the run is measured.
  Profile* profile() const { return profile_; }

  Resources& resources() override { return resources_; }
  void check_cancelled() override;
  std::vector<Value> call(const AttrValue::Function& function,
                          std::vector<Value> arguments) override;
  void check_file_access(const std::string& path, bool writing) override;

 private:
  Resources& resources_;
  const SessionOptions& options_;
  const std::atomic<bool>& closing_;
  const std::atomic<bool>* cancel_;
  Profile* profile_;
  std::chrono::milliseconds timeout_;
  std::chrono::nanoseconds start_{0};
  void (*poll_)();
  std::chrono::nanoseconds next_poll_{0};
  bool has_limits_;
};

}  // namespace brook
