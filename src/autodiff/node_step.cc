#include "autodiff/node_step.h"

#include <algorithm>
#include <utility>

#include "autodiff/forward_trace.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// Makes an error in a gradient's node point at the user's line, not at the library's.
class LocationScope {
 public:
  explicit LocationScope(std::source_location location) : trace_(Trace::current()) {
    if (trace_ != nullptr) outer_ = std::exchange(trace_->location, location);
  }
  ~LocationScope() {
    if (trace_ != nullptr) trace_->location = outer_;
  }
  LocationScope(const LocationScope&) = delete;
  LocationScope& operator=(const LocationScope&) = delete;

 private:
  Trace* trace_;
  std::optional<std::source_location> outer_;
};

}  // namespace

TensorKey differentiable_key(Output output) {
  return output.node != nullptr && is_differentiable(output.dtype()) ? output : TensorKey();
}

NodeStep::NodeStep(Node& node, int num_outputs) : node_(node) {
  const bool blocks = node.fault() == nullptr && node.def().is_not_differentiable;
  // A list of handles is a loop's history of its TensorArrays, whose gradients follow their flows.
  const bool is_list_op = node.op().starts_with("TensorList");
  const auto key_of = [&](Output output) {
    return is_list_op && output.dtype() == DType::kResource ? TensorKey()
                                                            : differentiable_key(output);
  };
  for (const Output& input : node.inputs())
    input_keys_.push_back(blocks ? TensorKey() : key_of(input));
  for (int i = 0; i < std::max(node.num_outputs(), num_outputs); ++i) {
    output_keys_.push_back(key_of(node.output(i)));
  }
}

NodeStep::NodeStep(Node& node, std::vector<TensorKey> input_keys) : NodeStep(node) {
  input_keys.resize(node.num_inputs());
  input_keys_ = std::move(input_keys);
}

TensorType NodeStep::input_type(int i) const { return static_type(node_.input(i)); }
TensorType NodeStep::output_type(int i) const { return static_type(node_.output(i)); }

void NodeStep::extend(Attrs attrs, FunctionRef<std::vector<Tensor>()> more_inputs) {
  std::vector<Output> inputs = node_.inputs();
  {
    ForwardTrace trace(node_.input(0), may_be_guarded());
    trace.name_scope = node_.name() + '/';
    for (const Tensor& input : more_inputs()) inputs.push_back(trace.resolve(input));
  }
  attrs.erase("_output_shapes");
  node_.graph().rewrite(node_, std::move(inputs), std::move(attrs));
}

Gradients NodeStep::input_gradients() {
  if (node_.op() == "RefIdentity") return {raw_output_gradient(0)};
  const LocationScope at_node(node_.spec().location);
  return gradients_by(node_.def());
}

void NodeStep::add_to(Error& error) const {
  error.add_context(format("while differentiating {}", op()));
  node_.add_to(error);
}

}  // namespace brook::autodiff
