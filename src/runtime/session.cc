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
    if (values.size() != request.feeds.size()) {
      throw invalid_argument("got {} values for {} inputs", values.size(), request.feeds.size());
    }
    const uint64_t version = state.graph_version();
    std::optional<State::Admission> admission;
    std::shared_ptr<CompiledRequest> programs;
    {
      const std::scoped_lock lock(state.mutex);
      admission.emplace(state, lock);
      programs = state.programs.find_or_add(request, version);
    }
    const ThreadLimit threads(state.options.threads);
    Run run(state.resources, state.options, limits, state.closing);
    const auto compile = [&](std::optional<std::span<const Shape>> shapes) {
      return compile::compile_request(*state.graph,
                                      {request.feeds, request.fetches, request.targets, shapes},
                                      state.options.passes, run);
    };
    return programs->program_for(values, compile)->run(values, run);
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
