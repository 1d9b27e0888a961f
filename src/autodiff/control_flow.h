#pragma once

// The gradients of the ops that hold functions.

#include <string_view>

#include "autodiff/step.h"

namespace brook::autodiff {

using ControlFlowRule = Gradients (*)(Step&);

// Null unless `op` is a call, a loop or a branch.
ControlFlowRule control_flow_rule(std::string_view op);

}  // namespace brook::autodiff
