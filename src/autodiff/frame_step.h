#pragma once

#include <string>
#include <vector>

#include "autodiff/loop_gradient.h"

namespace brook::autodiff {

// A whole loop of TensorFlow 1. Its inputs are those of its Enter nodes, and its outputs are its
// Exits. Histories join the frame as new variables, so no node that exists is changed.
class FrameStep final : public Step, private Loop {
 public:
  // The frame that `exit` leaves. Throws kUnimplemented unless it has the form of a `while_loop`.
  explicit FrameStep(Node& exit);

  std::vector<Output> inputs() const;
  std::vector<Node*> exits() const;

  const std::string& op() const override { return exit_.op(); }
  const Attrs& attrs() const override { return exit_.attrs(); }
  Tensor input(int i) const override;
  // Adds an Exit if the variable has none.
  Tensor output(int i) const override;
  TensorType input_type(int i) const override;
  TensorType output_type(int i) const override;

 private:
  // A constant has an Enter and nothing else.
  struct Variable {
    Node* enter;
    Node* merge = nullptr;
    Node* gate = nullptr;  // The Switch.
    Node* exit = nullptr;
  };

  void find_variables();
  Gradients input_gradients() override { return loop_gradients(*this, *this); }
  void add_to(Error& error) const override;
  void add_histories(std::span<const Output> tensors) override;
  Node& gate_of(Variable& variable) const;

  Node& exit_;
  Node& enter_;       // Of the same variable.
  Output condition_;  // The LoopCond.
  mutable std::vector<Variable> variables_;
};

}  // namespace brook::autodiff
