#pragma once

#include "tensorflow/cc/framework/scope.h"

namespace tensorflow::ops {

using CondGraphBuilderFn =
    std::function<Status(const Scope&, const std::vector<Output>& variables, Output* goes_on)>;
using BodyGraphBuilderFn = std::function<Status(const Scope&, const std::vector<Output>& variables,
                                                std::vector<Output>* next)>;

/// Adds a loop of Enter, Merge, Switch, NextIteration and Exit nodes over variables that start as
/// `inputs`, and gives their last values. Both builders may use tensors from outside, and may add
/// loops of their own. Every loop can be differentiated, whatever `create_while_ctx` says.
Status BuildWhileLoop(const Scope& scope, const std::vector<Output>& inputs,
                      const CondGraphBuilderFn& cond, const BodyGraphBuilderFn& body,
                      const std::string& frame_name, OutputList* outputs,
                      bool create_while_ctx = true, Output* cond_output = nullptr);

}  // namespace tensorflow::ops
