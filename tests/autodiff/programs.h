#pragma once

#include <string>
#include <vector>

#include "brook/trace.h"

namespace brook::testing {

// A differentiable function with control flow, of float64 tensors.
struct Program {
  std::string name;
  TensorFunction function;
  Tensors inputs;
};

const std::vector<Program>& programs();

}  // namespace brook::testing
