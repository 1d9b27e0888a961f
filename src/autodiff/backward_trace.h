#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "autodiff/liveness.h"
#include "graph/function.h"
#include "graph/trace.h"

namespace brook::autodiff {

// Builds the backward pass of a function or of a loop's body. A forward tensor that the gradient
// reads becomes a parameter, a *residual*, which the forward pass must then keep. To keep little:
//   - constants are copied, and what depends on a loop's invariants alone is computed again;
//   - a tensor's shape, or a list's length, is kept instead of the tensor if that is all that is
//   read;
//   - what only unused gradients read is dropped at the end.
// A residual is never dead: a stand-in takes its place on the other side of a Switch.
class BackwardTrace : public Trace {
 public:
  // `invariants` are the forward tensors that are the same in every iteration.
  BackwardTrace(Graph& forward, std::span<const Output> invariants);

  Tensor add_seed(const TensorType& type);
  Output resolve(const Tensor& tensor) override;
  Node& add(NodeSpec spec) override;

  struct Result {
    FunctionBody body;  // Takes the seeds, then the residuals.
    std::vector<Output> residuals;
  };
  Result finish(std::span<const Tensor> results);

 private:
  Output import(Output forward);
  Output rebuild(Output forward);
  Output keep(Output forward);
  bool is_invariant(Output forward, int depth);

  Graph& forward_;
  Liveness liveness_;
  FunctionBody seeds_;
  FunctionBody kept_;  // The same graph, with a parameter for each of `residuals_`.
  std::vector<Output> residuals_;
  std::unordered_set<Output, OutputHash> loop_invariants_;
  std::unordered_map<const Node*, bool> is_invariant_;
  std::unordered_map<Output, Output, OutputHash> imports_;  // From forward to backward,
  std::unordered_map<Output, Output, OutputHash> origins_;  // and back.
};

}  // namespace brook::autodiff
