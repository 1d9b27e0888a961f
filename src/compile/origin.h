#pragma once

#include <string>

#include "graph/graph.h"

namespace brook::compile {

struct CallSite;

// The node that an op or a step was made from.
struct Origin {
  const Node* node = nullptr;  // Null for what the compiler adds.
  const CallSite* caller = nullptr;

  // The node's name, after those of the calls that lead to it.
  std::string path() const;
  // Adds the line of the node, unless the error names one already, and then those of its callers.
  void add_to(Error& error) const;
  // Throws `error` with these lines.
  [[noreturn]] void fail(Error error) const;
};

// One use of a function. Each is compiled on its own.
struct CallSite {
  Origin origin;
  std::string function;
  std::string prefix;  // Of the paths of the function's nodes.
};

}  // namespace brook::compile
