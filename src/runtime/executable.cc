#include "runtime/executable.h"

#include <utility>

#include "core/errors.h"
#include "ops/control/elements.h"
#include "runtime/machine.h"

namespace brook {
namespace {

void check_feeds(const compile::Program& program, std::span<const Value> values) {
  if (values.size() != program.feeds.size()) {
    throw invalid_argument("got {} values for {} inputs", values.size(), program.feeds.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const compile::Program::Feed& feed = program.feeds[i];
    const Value& value = values[i];
    if (!value.defined()) throw invalid_argument("'{}' is given no value", feed.name);
    if (feed.dtype != DType::kInvalid && value.dtype() != feed.dtype) {
      throw invalid_argument("'{}' takes {}, but is given {}", feed.name, feed.dtype, value);
    }
    if (!ops::fits(value.shape(), feed.shape)) {
      throw invalid_argument("'{}' has shape {}, but is given {}", feed.name, feed.shape, value);
    }
  }
}

}  // namespace

Executable::Executable(compile::Program program)
    : program_(std::move(program)), fused_plans_(program_.num_fusions) {}
Executable::~Executable() = default;

template <class Feed>
std::vector<Value> Executable::run_on_idle_machine(std::span<Feed> feeds, Run& run) {
  check_feeds(program_, feeds);
  std::unique_lock lock(mutex_);
  std::unique_ptr<Machine> machine;
  if (!idle_.empty()) {
    machine = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (machine == nullptr) machine = std::make_unique<Machine>(program_, fused_plans_);

  for (size_t i = 0; i < feeds.size(); ++i) machine->feed(i) = std::move(feeds[i]);
  // A machine that throws is dropped, with its values and any kernel that was left half updated.
  std::vector<Value> fetches = machine->run(run);
  lock.lock();
  idle_.push_back(std::move(machine));
  return fetches;
}

std::vector<Value> Executable::run(std::span<const Value> feeds, Run& run) {
  return run_on_idle_machine(feeds, run);
}

std::vector<Value> Executable::run_taking(std::span<Value> feeds, Run& run) {
  return run_on_idle_machine(feeds, run);
}

}  // namespace brook
