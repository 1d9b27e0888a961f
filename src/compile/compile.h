#pragma once

// From a graph to a program, in linear time. The graph is not changed.

#include <optional>
#include <span>

#include "compile/options.h"
#include "compile/program.h"
#include "graph/function.h"

namespace brook::compile {

struct Request {
  std::span<const Output> feeds = {};
  std::span<const Output> fetches = {};
  std::span<Node* const> targets = {};
  // If set, the program may assume these shapes of the feeds, and the run's variables as they are.
  std::optional<std::span<const Shape>> shapes = {};
};

// Locks `graph`, which must outlive the program, while it reads it. Throws the fault of a node that
// the request reaches. `run` is asked whether to stop, and for its variables.
Program compile_request(const Graph& graph, const Request& request, const Options& options,
                        RunContext& run);

// The program's feeds are the function's parameters. It does not hold the function.
Program compile_function(const GraphFunction& function, const Options& options, RunContext& run);

}  // namespace brook::compile
