#pragma once

// Adding to the forward computation what its gradient will need.

#include "graph/trace.h"

namespace brook::autodiff {

// While it lives, ops go beside `anchor`: to its graph and its name scope, and if `is_guarded`, to
// its frame and its branch.
class ForwardTrace : public Trace {
 public:
  ForwardTrace(Output anchor, bool is_guarded);
  Node& add(NodeSpec spec) override;

 private:
  Output anchor_;
  bool is_guarded_;
  Node* pivot_ = nullptr;
};

// Stands for a value on a path that did not compute it. Nothing reads it.
Tensor stand_in(DType dtype);

}  // namespace brook::autodiff
