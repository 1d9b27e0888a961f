#include "autodiff/custom_gradient.h"

#include <algorithm>
#include <utility>

#include "autodiff/eager_step.h"
#include "autodiff/tape.h"
#include "brook/array.h"
#include "brook/gradients.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"

namespace brook {
namespace autodiff {
namespace {

constexpr std::string_view kFunctionAttr = "_custom_gradient";

Tensors checked(Tensors gradients, const std::vector<DType>& input_dtypes) {
  if (gradients.size() != input_dtypes.size()) {
    throw invalid_argument(
        "a custom gradient must give one tensor for each of {} inputs, but gave {}",
        input_dtypes.size(), gradients.size());
  }
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (gradients[i].defined() && gradients[i].dtype() != input_dtypes[i] &&
        input_dtypes[i] != DType::kResource) {
      throw invalid_argument("input {} is {}, but its custom gradient is {}", i, input_dtypes[i],
                             gradients[i].dtype());
    }
  }
  return gradients;
}

std::vector<DType> dtypes_of(const Tensors& tensors) {
  std::vector<DType> dtypes;
  for (const Tensor& one : tensors) dtypes.push_back(one.dtype());
  return dtypes;
}

class CustomStep final : public EagerStep {
 public:
  CustomStep(TensorFunction gradient, const Tensors& inputs, const Tensors& outputs)
      : EagerStep(op_registry().at("IdentityN"), {}, {inputs.begin(), inputs.end()}, inputs,
                  outputs),
        gradient_(std::move(gradient)),
        input_dtypes_(dtypes_of(inputs)) {}

  void release() override {
    EagerStep::release();
    gradient_ = nullptr;
  }

 private:
  Gradients input_gradients() override {
    Tensors arrived;
    for (int i = 0; i < num_outputs(); ++i) arrived.push_back(output_gradient(i));
    const Tensors gradients = checked(gradient_(arrived), input_dtypes_);
    return {gradients.begin(), gradients.end()};
  }

  TensorFunction gradient_;
  std::vector<DType> input_dtypes_;
};

Tensors attach_now(const CustomGradient& custom, const Tensors& inputs) {
  Tensors results;
  for (const Tensor& result : custom.results) results.push_back(to_tensor(value_of(result)));
  for (Watcher* watcher : active_watchers()) {
    const auto follows = [&](const Tensor& input) { return watcher->follows(input); };
    auto* tape = dynamic_cast<Tape*>(watcher);
    if (tape != nullptr && std::ranges::any_of(inputs, follows)) {
      tape->record(std::make_unique<CustomStep>(custom.gradient, inputs, results));
    }
  }
  return results;
}

Tensors attach_in_graph(const CustomGradient& custom, const Tensors& inputs) {
  std::vector<TensorType> types;
  for (const Tensor& result : custom.results) types.push_back(type_of(result));
  TracedBody traced = trace_body(types, [&](const Tensors& arrived) {
    Tensors gradients = checked(custom.gradient(arrived), dtypes_of(inputs));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!gradients[i].defined()) gradients[i] = zero_gradient(inputs[i]);
    }
    return gradients;
  });
  Tensors all = custom.results;
  all.insert(all.end(), traced.captures.begin(), traced.captures.end());
  all.insert(all.end(), inputs.begin(), inputs.end());
  all = apply_op("IdentityN", all,
                 {{kFunctionAttr, make_function("custom_gradient", std::move(traced.body))},
                  {"_num_results", static_cast<int>(custom.results.size())}});
  all.resize(custom.results.size());
  return all;
}

}  // namespace

bool has_custom_gradient(const Attrs& attrs) { return attrs.find(kFunctionAttr) != nullptr; }

Gradients call_custom_gradient(Step& step) {
  const FunctionPtr function = step.attrs()[kFunctionAttr].as_function();
  const int64_t num_results = step.attrs()["_num_results"].as_int();
  const FunctionBody& body = function->body();
  if (step.op() != "IdentityN" ||
      std::ssize(body.parameters) + std::ssize(body.results) != step.num_inputs()) {
    throw invalid_argument("the custom gradient '{}' does not fit this node", function->name());
  }
  Tensors arguments;
  for (int i = 0; i < std::ssize(body.parameters); ++i) {
    arguments.push_back(i < num_results ? step.output_gradient(i) : step.input(i));
  }
  Gradients gradients(arguments.size());
  for (const Tensor& gradient : apply_call(function, arguments)) gradients.emplace_back(gradient);
  return gradients;
}

}  // namespace autodiff

Tensors custom_gradient(const std::function<CustomGradient(const Tensors&)>& function,
                        const Tensors& inputs) {
  const CustomGradient custom = function(inputs);
  if (!custom.gradient) throw invalid_argument("the function gave no gradient function");
  if (custom.results.empty()) return {};
  return is_tracing() ? autodiff::attach_in_graph(custom, inputs)
                      : autodiff::attach_now(custom, inputs);
}

}  // namespace brook
