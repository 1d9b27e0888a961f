#include "autodiff/eager_step.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/effects.h"

namespace brook::autodiff {

EagerStep::EagerStep(const OpDef& def, Attrs attrs, std::vector<TensorKey> input_keys,
                     std::span<const Tensor> inputs, std::span<const Tensor> outputs)
    : def_(def), attrs_(std::move(attrs)) {
  input_keys_ = std::move(input_keys);
  const bool keeps_all = !def.has_kernel();
  const int num_inputs = static_cast<int>(inputs.size());
  const int num_outputs = static_cast<int>(outputs.size());
  inputs_.reserve(num_inputs);
  for (int i = 0; i < num_inputs; ++i) {
    inputs_.push_back(slot_for(inputs[i], keeps_all || def.keeps.inputs.contains(i, num_inputs)));
  }
  for (int i = 0; i < num_outputs; ++i) {
    const Tensor& output = outputs[i];
    // The zero gradient of a list is made from the list.
    const bool may_need_zeros = num_outputs > 1 && output.dtype() == DType::kVariant;
    outputs_.push_back(slot_for(
        output, keeps_all || may_need_zeros || def.keeps.outputs.contains(i, num_outputs)));
    // All handles of a variable have one key, so its gradient needs no step to get there.
    const bool passes = is_differentiable(output.dtype()) && output.dtype() != DType::kResource;
    output_keys_.push_back(passes ? output : TensorKey());
  }
}

EagerStep::Slot EagerStep::slot_for(const Tensor& tensor, bool is_kept) {
  Slot slot = {type_of(tensor), is_kept || tensor.dtype() == DType::kResource ? tensor : Tensor()};
  if (!slot.type.contents.empty() && !slot.type.contents[0].shape.is_fully_known()) {
    const VariableCell& cell = value_of(tensor).object<VariableCell>();
    if (cell.is_initialized()) slot.type.contents[0].shape = cell.read().shape();
  }
  return slot;
}

Tensor EagerStep::kept(const Slot& slot, const char* kind, int i) const {
  if (slot.value.defined()) return slot.value;
  throw internal_error("the gradient of {} reads {} {}, which it does not declare in its Keeps",
                       op(), kind, i);
}

void EagerStep::release() {
  inputs_.clear();
  outputs_.clear();
}

void EagerStep::extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs) {
  const auto has_effect = [](const FunctionPtr& function) {
    return effect_of(*function) != Effect::kNone;
  };
  if (std::ranges::any_of(called_functions(attrs_), has_effect)) {
    throw failed_precondition(
        "the gradient needs values that this op did not keep, and it uses state, so it cannot run "
        "again; apply it inside a traced function");
  }
  std::vector<Tensor> inputs;
  for (const Slot& slot : inputs_) inputs.push_back(slot.value);
  for (const Tensor& input : more_inputs()) inputs.push_back(input);
  const std::vector<Tensor> outputs = apply_op(op(), inputs, attrs);
  for (size_t i = inputs_.size(); i < inputs.size(); ++i)
    inputs_.push_back(slot_for(inputs[i], true));
  for (size_t i = outputs_.size(); i < outputs.size(); ++i) {
    outputs_.push_back(slot_for(outputs[i], true));
  }
  attrs_ = std::move(attrs);
}

// What `extend` adds serves one walk only.
Gradients EagerStep::input_gradients() {
  if (def_.has_kernel()) return gradients_by(def_);
  EagerStep scratch = *this;
  return scratch.gradients_by(def_);
}

void EagerStep::add_to(Error& error) const {
  error.add_context(format("while differentiating {}", op()));
}

}  // namespace brook::autodiff
