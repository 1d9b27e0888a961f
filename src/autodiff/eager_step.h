#pragma once

#include <span>
#include <vector>

#include "autodiff/step.h"

namespace brook::autodiff {

// An op that has run. It holds the shapes of its inputs and outputs, and the values that the op's
// gradient declares.
class EagerStep : public Step {
 public:
  EagerStep(const OpDef& def, Attrs attrs, std::vector<TensorKey> input_keys,
            std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  const std::string& op() const override { return def_.name; }
  const Attrs& attrs() const override { return attrs_; }
  Tensor input(int i) const override { return kept(inputs_[i], "input", i); }
  Tensor output(int i) const override { return kept(outputs_[i], "output", i); }
  TensorType input_type(int i) const override { return inputs_[i].type; }
  TensorType output_type(int i) const override { return outputs_[i].type; }
  void release() override;
  // Runs the op again. Throws if that might give other results, or repeat an effect.
  void extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs) override;

 protected:
  Gradients input_gradients() override;
  void add_to(Error& error) const override;

 private:
  struct Slot {
    TensorType type;
    Tensor value;
  };

  static Slot slot_for(const Tensor& tensor, bool is_kept);
  Tensor kept(const Slot& slot, const char* kind, int i) const;

  const OpDef& def_;
  Attrs attrs_;
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
};

}  // namespace brook::autodiff
