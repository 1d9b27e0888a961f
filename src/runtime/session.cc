#include "runtime/session.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "compile/compile.h"
#include "core/allocator.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "runtime/program_cache.h"
#include "runtime/run.h"

namespace brook {

struct Session::State {
  // Counts a run in progress, which `close` waits for.
  class Admission {
   public:
    explicit Admission(State& state, const std::scoped_lock<std::mutex>& /*held*/) : state_(state) {
      if (state.closing) throw cancelled("the session was closed");
      ++state.num_running;
    }
    ~Admission() {
      const std::scoped_lock lock(state_.mutex);
      if (--state_.num_running == 0 && state_.closing) state_.idle.notify_all();
    }
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;

   private:
    State& state_;
  };

  uint64_t graph_version() const {
    const std::scoped_lock lock(graph->mutex());
    return graph->version();
  }

  // Threads that make one request at once may each compile it. That costs less than making every
  // other request, or a run with a deadline, wait.
  std::shared_ptr<Executable> compile(const RunRequest& request, uint64_t version, Run& run) {
    auto executable = std::make_shared<Executable>(compile::compile_request(
        *graph, {request.feeds, request.fetches, request.targets}, options.passes, run));
    const std::scoped_lock lock(mutex);
    if (auto earlier = programs.find(request, version)) return earlier;
    programs.insert(request, version, executable);
    return executable;
  }

  const std::shared_ptr<Graph> graph;
  const SessionOptions options;
  Resources resources = {};
  std::atomic<bool> closing = false;

  std::mutex mutex = {};  // For all that follows.
  std::condition_variable idle = {};
  int num_running = 0;
  ProgramCache programs = {};
};

Session::Session(std::shared_ptr<Graph> graph, SessionOptions options)
    : state_(new State{std::move(graph), std::move(options)}) {
  if (state_->graph == nullptr) throw invalid_argument("a session needs a graph");
}

Session::~Session() { close(); }

std::vector<Value> Session::run(const RunRequest& request, std::span<const Value> values,
                                const RunLimits& limits) {
  State& state = *state_;
  try {
    const uint64_t version = state.graph_version();
    std::optional<State::Admission> admission;
    std::shared_ptr<Executable> executable;
    {
      const std::scoped_lock lock(state.mutex);
      admission.emplace(state, lock);
      executable = state.programs.find(request, version);
    }
    const ThreadLimit threads(state.options.threads);
    Run run(state.resources, state.options, limits, state.closing);
    if (executable == nullptr) executable = state.compile(request, version, run);
    return executable->run(values, run);
  } catch (...) {
    throw current_error();
  }
}

void Session::close() {
  std::unique_lock lock(state_->mutex);
  state_->closing = true;
  state_->idle.wait(lock, [&] { return state_->num_running == 0; });
  state_->programs.clear();
  state_->resources.clear();
  release_cached_blocks();
}

const std::shared_ptr<Graph>& Session::graph() const { return state_->graph; }
Resources& Session::resources() { return state_->resources; }

}  // namespace brook
