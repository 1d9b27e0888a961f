#pragma once

#include <memory>
#include <span>
#include <vector>

#include "autodiff/step.h"

namespace brook::autodiff {

// A node of a graph, which must outlive it.
class NodeStep : public Step {
 public:
  // `num_outputs` counts for a faulty node only, which does not know its own.
  explicit NodeStep(Node& node, int num_outputs = 0);
  // For a tape, which knows an input by the tensor that was given, not by its stand-in in the
  // graph.
  NodeStep(Node& node, std::vector<TensorKey> input_keys);

  Node& node() const { return node_; }
  const std::string& op() const override { return node_.op(); }
  const Attrs& attrs() const override { return node_.attrs(); }
  Tensor input(int i) const override { return to_tensor(node_.input(i)); }
  Tensor output(int i) const override { return to_tensor(node_.output(i)); }
  TensorType input_type(int i) const override;
  TensorType output_type(int i) const override;
  void extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs) override;

 protected:
  // Whether the node may be in a frame or a branch of TensorFlow 1.
  virtual bool may_be_guarded() const { return false; }
  Gradients input_gradients() override;
  void add_to(Error& error) const override;

  Node& node_;
};

// The key of `output` if a gradient can pass through it, else none.
TensorKey differentiable_key(Output output);

}  // namespace brook::autodiff
