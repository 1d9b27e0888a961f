#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/executable.h"
#include "runtime/session.h"

namespace brook {

// The programs of the requests that a session ran last. Not thread-safe.
class ProgramCache {
 public:
  // Null unless it was compiled from this version of the graph.
  std::shared_ptr<Executable> find(const RunRequest& request, uint64_t version);
  void insert(const RunRequest& request, uint64_t version, std::shared_ptr<Executable> executable);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::vector<Output> feeds;
    std::vector<Output> fetches;
    std::vector<Node*> targets;
    uint64_t version;
    std::shared_ptr<Executable> executable;
  };

  std::vector<std::unique_ptr<Entry>> entries_;  // The most recently used first.
};

}  // namespace brook
