#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compile/options.h"
#include "core/value.h"
#include "graph/graph.h"
#include "graph/resources.h"

namespace brook {

class Profile;

struct SessionOptions {
  int threads = 0;                       // 0: the process's setting.
  std::chrono::milliseconds timeout{0};  // For each run; 0: none.
  // Whether ops may read, or write, the file at a path. If empty, they may.
  std::function<bool(const std::string& path, bool writing)> may_access_file = {};
  compile::Options passes = {};
};

// The limits of one run.
struct RunLimits {
  std::chrono::milliseconds timeout{0};       // 0: the session's.
  const std::atomic<bool>* cancel = nullptr;  // Another thread may set it to end the run.
  Profile* profile = nullptr;                 // If set, it measures each kernel.
};

// What to run. Each distinct request is compiled once.
struct RunRequest {
  std::span<const Output> feeds = {};
  std::span<const Output> fetches = {};
  std::span<Node* const> targets = {};
};

// Runs parts of a graph, and holds its variables and tables. Any number of threads may run at once,
// and the graph may grow between runs.
class Session {
 public:
  explicit Session(std::shared_ptr<Graph> graph, SessionOptions options = {});
  ~Session();

  // `values[i]` feeds `request.feeds[i]`, and is never written to. Returns one value for each
  // fetch. After an error the session still works.
  std::vector<Value> run(const RunRequest& request, std::span<const Value> values,
                         const RunLimits& limits = {});

  // Cancels the runs in progress, waits for them, and drops all state. Later runs throw.
  void close();

  const std::shared_ptr<Graph>& graph() const;
  Resources& resources();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace brook
