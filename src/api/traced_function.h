#pragma once

#include <vector>

#include "brook/trace.h"
#include "graph/function_trace.h"

namespace brook {

struct TracedFunction::Impl {
  FunctionPtr function;  // Takes the parameters, then the captures.
  std::vector<TensorSpec> parameters;
  Tensors captures;
  Tensors variables;              // The handles of the trainable variables that it reads.
  std::vector<TensorKey> frozen;  // The tensors that became constants and could have a gradient.
};

}  // namespace brook
