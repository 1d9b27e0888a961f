#pragma once

#include <memory>
#include <vector>

#include "compile/program.h"
#include "runtime/fused.h"
#include "runtime/memos.h"
#include "runtime/run.h"

namespace brook {

// All that changes while a program runs: its slots and its kernels. For one thread at a time.
class Machine {
 public:
  // Both must outlive the machine.
  Machine(const compile::Program& program, std::span<FusedPlans> fused_plans);

  // Set each of these before a run.
  Value& feed(size_t i) { return slots_[program_.feeds[i].slot]; }
  // Returns the fetches. An error gets the lines of its node; the machine is then of no further
  // use.
  std::vector<Value> run(Run& run);

 private:
  using Step = compile::Step;

  // These return false if a loop's test has ended the loop.
  bool run_block(const compile::Block& block);
  bool run_guarded(const Step& step);
  bool run_step(const Step& step);
  bool run_loop_test(const Step& step);

  // These return false if a fused step must run its block instead.
  bool compute(const Step& step);
  bool run_fused(const Step& step);
  const compute::FirstReads& reads_after(int instance);

  void run_kernel(const Step& step);
  void run_switch(const Step& step);
  void run_merge(const Step& step);
  void transfer(KernelBinding::Input from, int to);
  const Value& input(const Step& step, int i) const { return slots_[step.binding.inputs[i].slot]; }

  const compile::Program& program_;
  std::vector<Value> slots_;
  std::vector<std::unique_ptr<Kernel>> kernels_;  // Each is made when its step first runs.
  std::span<FusedPlans> fused_plans_;
  std::vector<std::shared_ptr<const FusedPlans::Entry>> last_plans_;  // Of each fused step.
  // For each fused step with packed weights, the next such step when it last ran, or -1.
  std::vector<int> successors_;
  int last_packed_ = -1;
  Memos memos_;
  const Value token_ = Value::scalar(true);
  Run* run_ = nullptr;
  Profile* profile_ = nullptr;
  const Step* current_ = nullptr;
};

}  // namespace brook
