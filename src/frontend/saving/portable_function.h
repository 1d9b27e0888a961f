#pragma once

#include <unordered_map>

#include "graph/function.h"

namespace brook {

// Copies functions into the form that TensorFlow's Python code takes for granted when it
// differentiates them: a loop's first two variables are its count of steps and a limit on that, and
// each result is a node of its own.
class PortableFunctions {
 public:
  // Each function is copied once.
  FunctionPtr operator()(const FunctionPtr& function);
  // A copy that no one else has, and that may still be changed.
  FunctionBody copy(const GraphFunction& function);

 private:
  enum class Use { kCall, kLoopCondition, kLoopBody };
  FunctionBody copy(const GraphFunction& function, Use use);
  AttrValue convert(const AttrValue& functions);

  std::unordered_map<FunctionPtr, FunctionPtr> copies_;
};

}  // namespace brook
