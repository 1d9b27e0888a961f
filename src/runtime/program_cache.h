#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/compiled_request.h"
#include "runtime/session.h"

namespace brook {

// The programs of the requests that a session ran last. Not thread-safe.
class ProgramCache {
 public:
  // Those for this version of the graph, which start out empty.
  std::shared_ptr<CompiledRequest> find_or_add(const RunRequest& request, uint64_t version);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::vector<Output> feeds;
    std::vector<Output> fetches;
    std::vector<Node*> targets;
    uint64_t version;
    std::shared_ptr<CompiledRequest> programs;
  };

  std::vector<std::unique_ptr<Entry>> entries_;  // The most recently used first.
};

}  // namespace brook
