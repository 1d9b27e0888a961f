#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/function.h"
#include "io/proto/brook_graph.pb.h"

namespace brook::io {

// The functions of one GraphDef. Each keeps the library alive, to parse its body when that is first
// needed; the library holds none of them, so there is no cycle. Its const members are thread-safe.
class FunctionLibrary : public std::enable_shared_from_this<FunctionLibrary> {
 public:
  // A name that is not defined may be one of `known`.
  explicit FunctionLibrary(const std::vector<FunctionPtr>& known, int producer_version = 0);

  // Adds a serialized FunctionDef. Throws kInvalidArgument if not even its name can be read.
  void define(std::string function_def);
  std::vector<std::string> names() const;

  // The function `name`, with `attrs` for the placeholders in it. If there is no such function, or
  // it calls itself, its body throws.
  FunctionPtr function(const std::string& name, const Attrs& attrs) const;

  // The arguments and attrs of the function `name`, if there is one.
  std::optional<OpDef> signature(const std::string& name) const;

 private:
  using Definition = std::shared_ptr<const proto::FunctionDef>;
  struct Entry {
    std::string bytes;  // Until they are parsed.
    bool has_attrs = false;
    Definition definition = nullptr;
    bool is_recursive = false;
    int call_depth = 0;                                // 0 until it is measured.
    std::weak_ptr<const GraphFunction> instance = {};  // Only of a function with no attrs.
  };

  // These three need the mutex held.
  static const Definition& definition_of(Entry& entry);
  std::vector<Entry*> callees_of(Entry& entry) const;
  void measure_calls(Entry& root) const;

  void check_calls(const std::string& name) const;
  FunctionBody load(const std::string& name, Attrs attrs) const;

  int producer_version_;
  mutable std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, FunctionPtr> known_;
  mutable std::atomic<int64_t> instantiated_nodes_ = 0;
  mutable std::mutex mutex_;  // For what the entries hold.
};

}  // namespace brook::io
