#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/function.h"
#include "io/proto/brook_graph.pb.h"

namespace brook::io {

// The functions of one GraphDef. Each keeps the library alive, to read its body when that is first
// needed; the library holds none of them, so there is no cycle. Thread-safe.
class FunctionLibrary : public std::enable_shared_from_this<FunctionLibrary> {
 public:
  // A name that `graph_def` does not define may be one of `known`.
  FunctionLibrary(std::shared_ptr<const proto::GraphDef> graph_def,
                  const std::vector<FunctionPtr>& known);

  // The function `name`, with `attrs` for the placeholders in it. If there is no such function, or
  // it calls itself, its body throws.
  FunctionPtr function(const std::string& name, const Attrs& attrs) const;

  // The arguments and attrs of the function `name`, if there is one.
  std::optional<OpDef> signature(const std::string& name) const;

  const std::shared_ptr<const proto::GraphDef>& graph_def() const { return graph_def_; }

 private:
  struct Entry {
    const proto::FunctionDef* definition = nullptr;
    bool is_recursive = false;
    int call_depth = 0;
    mutable std::weak_ptr<const GraphFunction> instance;  // Only of a function with no attrs.
  };

  void measure_calls();
  FunctionBody load(const std::string& name, Attrs attrs) const;

  std::shared_ptr<const proto::GraphDef> graph_def_;
  std::unordered_map<std::string_view, Entry> entries_;
  std::unordered_map<std::string, FunctionPtr> known_;
  mutable std::mutex mutex_;
};

}  // namespace brook::io
