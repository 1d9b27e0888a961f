#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace brook {

// The op of the nodes that stand for a function's parameters: attrs `T`, `index` and `shape`.
inline constexpr std::string_view kParameterOp = "_Arg";

struct FunctionBody {
  std::shared_ptr<Graph> graph;
  std::vector<Node*> parameters;  // Each of kParameterOp, and named after its parameter.
  std::vector<Output> results;
  std::vector<std::string> result_names;
  std::vector<Node*> control_results;  // Run in every call, whether or not a result needs them.
  Attrs attrs;                         // Of the function itself, such as `_noinline`.
};

// A graph with parameters and results, as the `func` attrs of calls, loops and branches hold it.
// Immutable and thread-safe. A function cannot call itself, directly or not.
class GraphFunction {
 public:
  GraphFunction(std::string name, FunctionBody body);
  // `load` runs when the body is first needed: most functions of a SavedModel never are.
  GraphFunction(std::string name, std::function<FunctionBody()> load);

  // Not unique; export tells namesakes apart.
  const std::string& name() const { return name_; }
  // Throws what `load` throws.
  const FunctionBody& body() const;
  std::vector<DType> parameter_dtypes() const;
  std::vector<DType> result_dtypes() const;
  // Whether a call may touch state, itself or through the functions that it calls.
  bool is_stateful() const;

  // Something derived from the function, such as its gradient or its compiled program, made once
  // and kept as long as the function. It must not hold the function, or neither is ever freed.
  std::shared_ptr<void> derived(const std::string& key,
                                FunctionRef<std::shared_ptr<void>()> make) const;

 private:
  std::string name_;
  mutable std::recursive_mutex mutex_;
  mutable std::function<FunctionBody()> load_;
  mutable std::optional<FunctionBody> body_;
  mutable std::optional<bool> is_stateful_;
  mutable Resources derived_;
};

using FunctionPtr = std::shared_ptr<const GraphFunction>;

// The functions in a node's attrs.
std::vector<FunctionPtr> called_functions(const Attrs& attrs);

// Whether running `node` may touch state. For a call, loop or branch, its functions decide.
bool is_stateful(const Node& node);

}  // namespace brook
