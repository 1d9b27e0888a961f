#pragma once

// The gradients of the ops that hold functions. Each gives its forward op the outputs that the
// backward pass needs, and differentiates with an op of the same kind.

#include <span>
#include <string_view>

#include "autodiff/step.h"
#include "graph/function.h"

namespace brook::autodiff {

Gradients call_gradients(Step& step);
Gradients branch_gradients(Step& step);
Gradients while_gradients(Step& step);

using ControlFlowRule = Gradients (*)(Step&);

// Null unless `op` is a call, a loop or a branch.
ControlFlowRule control_flow_rule(std::string_view op);

// See Watcher::prepare_call.
FunctionPtr prepare_call(const FunctionPtr& function, std::span<const Tensor> arguments,
                         const std::vector<bool>& followed, int order);

// Throws kInvalidArgument unless `function` takes and gives these. A faulty result fits any dtype.
void require_signature(const GraphFunction& function, const std::vector<DType>& parameters,
                       const std::vector<DType>& results);

}  // namespace brook::autodiff
