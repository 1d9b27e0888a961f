#pragma once

// Applying the ops that hold functions. Each passes the captures of its functions as inputs, and
// uses the stateless form of its op where it can.

#include <span>
#include <string>
#include <vector>

#include "graph/function_trace.h"

namespace brook {

std::vector<Tensor> apply_call(const FunctionPtr& function, const std::vector<Tensor>& arguments);

// `condition` and `body` each take one parameter for each of `initial`, besides their captures.
// Returns the last values of those. `name` starts the names of the two functions.
std::vector<Tensor> apply_while(const std::string& name, TracedBody condition, TracedBody body,
                                std::vector<Tensor> initial);

// The branches take only captures, and give results of the same dtypes. A bool `selector` picks
// between {then, else}. An int32 one is an index, and picks the last branch if it is out of range.
std::vector<Tensor> apply_branches(const std::string& name, const Tensor& selector,
                                   std::vector<TracedBody> branches);

// What is known of each result, whichever of `functions` gives it.
std::vector<PartialShape> result_shapes(std::span<const FunctionPtr> functions);

}  // namespace brook
