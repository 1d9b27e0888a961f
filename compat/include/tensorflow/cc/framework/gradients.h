#pragma once

#include "tensorflow/cc/framework/scope.h"

namespace tensorflow {

/// Adds the gradient of the sum of `outputs` for each of `inputs`. `output_weights` has one tensor
/// for each output, and is ones if it is left out. Loops, branches and TensorArrays are
/// differentiated, and so are gradients.
///
/// An input on which no output depends is an error. One that no gradient reaches, as behind a
/// StopGradient, gets `NoGradient()`.
Status AddSymbolicGradients(const Scope& scope, const std::vector<Output>& outputs,
                            const std::vector<Output>& inputs,
                            const std::vector<Output>& output_weights,
                            std::vector<Output>* gradients);
Status AddSymbolicGradients(const Scope& scope, const std::vector<Output>& outputs,
                            const std::vector<Output>& inputs, std::vector<Output>* gradients);

inline Output NoGradient() { return Output(nullptr, std::numeric_limits<int32>::max()); }

}  // namespace tensorflow
