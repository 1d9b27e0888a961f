#pragma once

#include <memory>

#include "autodiff/liveness.h"
#include "autodiff/node_step.h"

namespace brook::autodiff {

// A node of a graph that has Switch nodes. The gradient of a tensor is alive whenever the tensor
// is.
class DataflowStep final : public NodeStep {
 public:
  DataflowStep(Node& node, int num_outputs, std::shared_ptr<Liveness> liveness);

 private:
  bool may_be_guarded() const override { return true; }
  Gradients input_gradients() override;
  Gradients switch_gradients() const;
  Gradients merge_gradients() const;
  Gradient revived(int i, Gradient gradient) const;

  std::shared_ptr<Liveness> liveness_;
};

}  // namespace brook::autodiff
