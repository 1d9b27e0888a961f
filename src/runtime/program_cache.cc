#include "runtime/program_cache.h"

#include <algorithm>
#include <utility>

namespace brook {
namespace {

// A search from the front beats hashing here: a session mostly repeats a few requests, and two that
// differ nearly always do so in their first fetch or target.
constexpr size_t kMaxEntries = 128;

}  // namespace

std::shared_ptr<CompiledRequest> ProgramCache::find_or_add(const RunRequest& request,
                                                           uint64_t version) {
  const auto found = std::ranges::find_if(entries_, [&](const std::unique_ptr<Entry>& entry) {
    return entry->version == version && std::ranges::equal(entry->fetches, request.fetches) &&
           std::ranges::equal(entry->targets, request.targets) &&
           std::ranges::equal(entry->feeds, request.feeds);
  });
  if (found != entries_.end()) {
    std::rotate(entries_.begin(), found, found + 1);
    return entries_.front()->programs;
  }
  std::erase_if(entries_, [&](const auto& entry) { return entry->version < version; });
  if (entries_.size() == kMaxEntries) entries_.pop_back();
  Entry entry = {{request.feeds.begin(), request.feeds.end()},
                 {request.fetches.begin(), request.fetches.end()},
                 {request.targets.begin(), request.targets.end()},
                 version,
                 std::make_shared<CompiledRequest>()};
  entries_.insert(entries_.begin(), std::make_unique<Entry>(std::move(entry)));
  return entries_.front()->programs;
}

}  // namespace brook
