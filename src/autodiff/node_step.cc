#include "autodiff/node_step.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/print.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {

TensorKey differentiable_key(Output output) {
  return output.node != nullptr && is_differentiable(output.dtype()) ? output : TensorKey();
}

NodeStep::NodeStep(Node& node, int num_outputs) : node_(node) {
  const bool blocks = node.fault() == nullptr && node.def().is_not_differentiable;
  for (const Output& input : node.inputs()) {
    input_keys_.push_back(blocks ? TensorKey() : differentiable_key(input));
  }
  for (int i = 0; i < std::max(node.num_outputs(), num_outputs); ++i) {
    output_keys_.push_back(differentiable_key(node.output(i)));
  }
}

NodeStep::NodeStep(Node& node, std::vector<TensorKey> input_keys) : NodeStep(node) {
  input_keys.resize(node.num_inputs());
  input_keys_ = std::move(input_keys);
}

TensorType NodeStep::input_type(int i) const { return static_type(node_.input(i)); }
TensorType NodeStep::output_type(int i) const { return static_type(node_.output(i)); }

void NodeStep::extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs) {
  Step::extend(attrs, more_inputs);
}

Gradients NodeStep::input_gradients() { return gradients_by(node_.def()); }

void NodeStep::add_to(Error& error) const {
  error.add_context(format("while differentiating {}", op()));
  node_.add_to(error);
}

}  // namespace brook::autodiff
