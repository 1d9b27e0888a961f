#include "fuzz/target.h"

#include <array>
#include <ctime>
#include <stdexcept>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "core/parallel.h"
#include "runtime/run.h"

namespace brook::testing {
namespace {

// Processor time, so that a busy machine does not cut inputs short.
constexpr std::clock_t kStepTicks = CLOCKS_PER_SEC / 10;
constexpr int64_t kMostBytes = 8 << 20;

std::clock_t step_start = 0;
const FuzzTarget* running = nullptr;

void end_long_step() {
  if (std::clock() - step_start > kStepTicks) throw deadline_exceeded("the step takes too long");
}

StatusCode outcome_of(const std::function<void()>& step) {
  step_start = std::clock();
  try {
    step();
    return StatusCode::kOk;
  } catch (const Error& error) {
    const StatusCode code = error.code();
    require(code != StatusCode::kInternal && code != StatusCode::kUnknown &&
                (code != StatusCode::kResourceExhausted || running->may_exhaust_memory),
            format("bad input is refused as that, not with {}", error.what()));
    return code;
  }
}

}  // namespace

std::span<const FuzzTarget* const> fuzz_targets() {
  static constexpr std::array kAll = {&kGraphTarget,      &kTextTarget,  &kSavedModelTarget,
                                      &kCheckpointTarget, &kNpyTarget,   &kExampleTarget,
                                      &kMediaTarget,      &kEinsumTarget};
  return kAll;
}

StatusCode try_input(const FuzzTarget& target, std::string_view input) {
  const ThreadLimit one_thread(1);
  const MemoryLimit memory(kMostBytes);
  set_run_poll(end_long_step);
  running = &target;
  return outcome_of([&] { target.run(input); });
}

bool attempt(const std::function<void()>& step) { return outcome_of(step) == StatusCode::kOk; }

void require(bool holds, std::string_view claim) {
  if (!holds) throw std::logic_error(format("it does not hold that {}", claim));
}

}  // namespace brook::testing
