#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "graph/function.h"

namespace brook {

// A part of a model's graph as a function, which takes the feeds and then `handles`.
struct ModelFunction {
  FunctionPtr function;
  std::vector<Tensor> handles;    // Of the variables and tables that it uses.
  std::vector<Tensor> trainable;  // Some of those.
};

// The functions that were made of one model, by their feeds, fetches and targets.
struct ModelFunctions {
  std::mutex mutex;
  std::map<std::string, ModelFunction> made;
};

// Fetching a ref variable gives its value, so this adds a handle of the same variable to its graph.
Output handle_for_ref(Node& variable);

}  // namespace brook
