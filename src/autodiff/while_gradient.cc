// A While as a Loop.

#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/liveness.h"
#include "autodiff/loop_gradient.h"
#include "graph/function_trace.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// What is known of the first or the last value of a variable says nothing of the others.
TensorType type_in_all_iterations(const Step& step, int i, Output result) {
  TensorType type = step.input_type(i);
  const std::vector<PartialShape>& declared = step.attrs()["output_shapes"].as_shapes();
  type.shape = std::ssize(declared) == step.num_inputs()
                   ? declared[i]
                   : type.shape.relaxed_with(static_type(result).shape);
  return type;
}

class WhileLoop final : public Loop {
 public:
  explicit WhileLoop(Step& step) : step_(step) {
    const GraphFunction& function = *step.attrs()["body"].as_function();
    const std::vector<DType>& dtypes = step.attrs()["T"].as_types();
    require_signature(function, dtypes, dtypes);
    const FunctionBody& original = function.body();
    std::vector<TensorType> types;
    for (int i = 0; i < step.num_inputs(); ++i) {
      const bool is_invariant = passed_on_by(original.results[i]).node == original.parameters[i];
      types.push_back(is_invariant ? step.input_type(i)
                                   : type_in_all_iterations(step, i, original.results[i]));
    }
    name = function.name();
    body_ = copy_body(function, types);
    for (Node* parameter : body_.parameters) parameters.push_back(parameter->output(0));
    results = body_.results;
  }

  void add_histories(std::span<const Output> tensors) override {
    Attrs attrs = step_.attrs();
    const GraphFunction& old_condition = *attrs["cond"].as_function();
    FunctionBody condition = copy_body(old_condition);
    std::vector<PartialShape> shapes = attrs["output_shapes"].as_shapes();
    shapes.resize(parameters.size(), PartialShape::unknown());
    for (const Output& tensor : tensors) {
      const Trace trace(body_.graph);
      const TensorType type = {tensor.node != nullptr ? DType::kVariant : DType::kInt32, {}};
      add_parameter(condition, type, "history");
      const Tensor history = to_tensor(add_parameter(body_, type, "history").output(0));
      body_.results.push_back(output_of(next_history(history, tensor)));
      shapes.push_back(type.shape);
    }
    // The copy shares the graph, which `parameters` and `results` point into.
    const FunctionPtr body = make_function(name, body_);
    attrs.set("cond", make_function(old_condition.name(), std::move(condition)));
    attrs.set("body", body);
    attrs.set("T", body->parameter_dtypes());
    attrs.set("output_shapes", std::move(shapes));
    step_.extend(std::move(attrs), [&] {
      std::vector<Tensor> inputs;
      for (const Output& tensor : tensors) inputs.push_back(first_history(tensor));
      return inputs;
    });
  }

 private:
  Step& step_;
  FunctionBody body_;
};

}  // namespace

Gradients while_gradients(Step& step) {
  WhileLoop loop(step);
  return loop_gradients(step, loop);
}

}  // namespace brook::autodiff
