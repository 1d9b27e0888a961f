#include "runtime/run.h"

#include <ctime>
#include <utility>

#include "compile/compile.h"
#include "core/errors.h"
#include "core/stack.h"
#include "runtime/executable.h"

namespace brook {
namespace {

thread_local void (*thread_poll)() = nullptr;

struct EagerState {
  Resources resources;
  SessionOptions options;
  std::atomic<bool> closing = false;
};

// Never destroyed, since ops may run while other statics are.
EagerState& eager() {
  static auto* const state = new EagerState;
  return *state;
}

// Read before every step of a run that has a deadline, so it is the cheap clock where there is one.
// That is behind by at most a tick of a few milliseconds.
std::chrono::nanoseconds now(bool may_lag) {
  clockid_t clock = CLOCK_MONOTONIC;
#ifdef CLOCK_MONOTONIC_COARSE
  if (may_lag) clock = CLOCK_MONOTONIC_COARSE;
#endif
  timespec time = {};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void set_run_poll(void (*poll)()) { thread_poll = poll; }

Run::Run(Resources& resources, const SessionOptions& options, const RunLimits& limits,
         const std::atomic<bool>& closing)
    : resources_(resources),
      options_(options),
      closing_(closing),
      cancel_(limits.cancel),
      profile_(limits.profile),
      timeout_(limits.timeout.count() > 0 ? limits.timeout : options.timeout),
      poll_(thread_poll),
      has_limits_(cancel_ != nullptr || poll_ != nullptr || timeout_.count() > 0) {
  if (timeout_.count() > 0) start_ = now(false);
}

Run::Run() : Run(eager().resources, eager().options, {}, eager().closing) {}

void Run::check_cancelled() {
  if (closing_.load(std::memory_order_relaxed)) throw cancelled("the session was closed");
  if (cancel_ != nullptr && cancel_->load(std::memory_order_relaxed)) {
    throw cancelled("the run was cancelled");
  }
  if (poll_ != nullptr && now(true) >= next_poll_) {
    if (next_poll_.count() > 0) poll_();
    next_poll_ = now(true) + std::chrono::milliseconds(100);
  }
  if (timeout_.count() <= 0) return;
  const auto elapsed = now(true) - start_;
  if (std::chrono::duration_cast<std::chrono::milliseconds>(elapsed) >= timeout_) {
    throw deadline_exceeded("the run took longer than its limit of {} ms", timeout_.count());
  }
}

std::vector<Value> Run::call(const AttrValue::Function& function, std::vector<Value> arguments) {
  if (function == nullptr) throw invalid_argument("a function attr is empty");
  require_stack();
  static const std::string key = "program";
  const std::shared_ptr<void> executable = function->derived(key, [&]() -> std::shared_ptr<void> {
    return std::make_shared<Executable>(compile::compile_function(*function, {}, *this));
  });
  return static_cast<Executable*>(executable.get())->run_taking(arguments, *this);
}

void Run::check_file_access(const std::string& path, bool writing) {
  if (options_.may_access_file && !options_.may_access_file(path, writing)) {
    throw permission_denied("this session may not {} '{}'", writing ? "write" : "read", path);
  }
}

}  // namespace brook
