#include "runtime/machine.h"

#include <utility>

#include "core/errors.h"
#include "ops/control/conditions.h"
#include "runtime/profile.h"

namespace brook {
namespace {

bool scalar_bool(const Value& predicate) {
  if (predicate.rank() != 0) {
    throw invalid_argument("the predicate must be a scalar, got {}", predicate);
  }
  return *predicate.data<bool>();
}

}  // namespace

Machine::Machine(const compile::Program& program, std::span<FusedPlans> fused_plans)
    : program_(program),
      slots_(program.num_slots),
      kernels_(program.num_instances),
      fused_plans_(fused_plans),
      last_plans_(program.num_fusions),
      successors_(program.num_fusions, -1),
      memos_(program.num_memos) {
  for (const auto& constant : program.constants) slots_[constant.slot] = constant.value;
}

std::vector<Value> Machine::run(Run& run) {
  run_ = &run;
  profile_ = run.profile();
  current_ = nullptr;
  last_packed_ = -1;
  try {
    run_block(program_.steps);
  } catch (...) {
    if (current_ == nullptr) throw current_error();
    current_->origin.fail(current_error());
  }
  std::vector<Value> fetches;
  fetches.reserve(program_.fetches.size());
  for (const auto& fetch : program_.fetches) {
    if (!slots_[fetch.slot].defined()) {
      throw invalid_argument("'{}' has no value: it is on a side of a Switch that was not taken",
                             fetch.name);
    }
    fetches.push_back(std::move(slots_[fetch.slot]));
  }
  return fetches;
}

inline void Machine::transfer(KernelBinding::Input from, int to) {
  if (from.is_last_use) {
    slots_[to] = std::move(slots_[from.slot]);
  } else {
    slots_[to] = slots_[from.slot];
  }
}

// Every kernel of every program starts here.
inline void Machine::run_kernel(const Step& step) {
  KernelContext context(step.binding, slots_.data(), *run_);
  if (step.function != nullptr) return step.function(context);
  std::unique_ptr<Kernel>& kernel = kernels_[step.instance];
  if (kernel == nullptr) kernel = step.def->make_kernel(step.binding.attrs);
  kernel->run(context);
}

bool Machine::run_fused(const Step& step) {
  KernelContext context(step.binding, slots_.data(), *run_);
  std::shared_ptr<const FusedPlans::Entry>& last = last_plans_[step.instance];
  if (last == nullptr || !last->has_shapes_of(context) || !last->has_values_of(context)) {
    last = nullptr;  // Its weights may have to make room.
    last = fused_plans_[step.instance].find_or_make(*step.fusion, context);
  }
  if (last == nullptr || last->plan == nullptr) return false;
  const FusedPlan& plan = *last->plan;
  plan.run(context, plan.first_reads.empty() ? plan.first_reads : reads_after(step.instance));
  return true;
}

// Also notes that this step follows the last one.
const compute::FirstReads& Machine::reads_after(int instance) {
  static const compute::FirstReads kNone;
  if (last_packed_ >= 0) successors_[last_packed_] = instance;
  last_packed_ = instance;
  const int next = successors_[instance];
  if (next < 0 || next == instance || !last_plans_[next] || !last_plans_[next]->plan) return kNone;
  return last_plans_[next]->plan->first_reads;
}

bool Machine::compute(const Step& step) {
  if (step.kind == Step::Kind::kFused) return run_fused(step);
  if (step.memo < 0) {
    run_kernel(step);
  } else {
    memos_.run(step, slots_, [&] { run_kernel(step); });
  }
  return true;
}

bool Machine::run_block(const compile::Block& block) {
  for (const Step& step : block) {
    current_ = &step;
    if (run_->may_be_cancelled()) run_->check_cancelled();
    if (step.is_plain && step.kind == Step::Kind::kKernel && profile_ == nullptr) {
      run_kernel(step);
    } else if (!(step.is_plain ? run_step(step) : run_guarded(step))) {
      return false;
    }
    for (const int slot : step.releases) slots_[slot].reset();
  }
  return true;
}

bool Machine::run_guarded(const Step& step) {
  for (const int guard : step.guards) {
    if (!slots_[guard].defined()) return true;
  }
  for (const Step::Read read : step.reads) {
    const Value& ref = slots_[read.ref];
    if (ref.defined()) slots_[read.value] = ref.object<VariableCell>().read();
  }
  const bool goes_on = run_step(step);
  if (step.token >= 0) {
    const bool is_dead =
        step.kind == Step::Kind::kMerge && !slots_[step.binding.outputs[0].slot].defined();
    if (!is_dead) slots_[step.token] = token_;
  }
  return goes_on;
}

bool Machine::run_step(const Step& step) {
  const KernelBinding& binding = step.binding;
  switch (step.kind) {
    case Step::Kind::kKernel:
    case Step::Kind::kFused:
      if (profile_ == nullptr ? !compute(step)
                              : !profile_->measure(step, slots_, [&] { return compute(step); })) {
        run_block(step.blocks[0]);
      }
      break;
    case Step::Kind::kForward:
      for (int i = 0; i < binding.inputs.size(); ++i) {
        transfer(binding.inputs[i], binding.outputs[i].slot);
      }
      break;
    case Step::Kind::kSwitch:
      run_switch(step);
      break;
    case Step::Kind::kMerge:
      run_merge(step);
      break;
    case Step::Kind::kCall:
      run_block(step.blocks[0]);
      break;
    case Step::Kind::kIf:
      run_block(step.blocks[ops::to_bool(input(step, 0)) ? 0 : 1]);
      break;
    case Step::Kind::kCase:
      run_block(step.blocks[ops::chosen_branch(input(step, 0), step.blocks.size())]);
      break;
    case Step::Kind::kLoop:
      run_block(step.blocks[0]);
      while (run_block(step.blocks[1])) {
      }
      break;
    case Step::Kind::kLoopTest:
      return run_loop_test(step);
  }
  return true;
}

void Machine::run_switch(const Step& step) {
  const int side = scalar_bool(input(step, 1)) ? 1 : 0;
  transfer(step.binding.inputs[0], step.binding.outputs[side].slot);
}

void Machine::run_merge(const Step& step) {
  const KernelBinding& binding = step.binding;
  for (int i = 0; i < binding.inputs.size(); ++i) {
    if (!input(step, i).defined()) continue;
    transfer(binding.inputs[i], binding.outputs[0].slot);
    if (binding.outputs[1].is_used) slots_[binding.outputs[1].slot] = Value::scalar<int32_t>(i);
    return;
  }
}

bool Machine::run_loop_test(const Step& step) {
  // A dead condition leaves the outputs dead.
  if (const Value& condition = input(step, 0); condition.defined()) {
    const bool takes_any = condition.rank() == 0 || step.origin.node->op() != "LoopCond";
    if (takes_any ? ops::to_bool(condition) : scalar_bool(condition)) return true;
    for (int i = 0; i < step.binding.outputs.size(); ++i) {
      slots_[step.binding.outputs[i].slot] = input(step, i + 1);
    }
  }
  for (const int slot : step.leftovers) slots_[slot].reset();
  return false;
}

}  // namespace brook
