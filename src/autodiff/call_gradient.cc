// The gradient of a call is a call. In a graph, it is made when it is asked for. An eager call
// cannot be given more outputs afterwards, so it is prepared beforehand, for all results at once.

#include <algorithm>
#include <utility>

#include "autodiff/control_flow.h"
#include "autodiff/function_pullback.h"
#include "graph/functional_ops.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook::autodiff {
namespace {

// What a prepared function carries: a pullback for each order of gradient. Each takes seeds for the
// residuals of the one before.
struct Prepared {
  std::vector<FunctionPullback> pullbacks;
  bool uses_tensor_arrays = false;
};

const Prepared& prepared_for(const GraphFunction& function, Prepared if_new = {}) {
  return *std::static_pointer_cast<Prepared>(
      function.derived("pullbacks", [&] { return std::make_shared<Prepared>(std::move(if_new)); }));
}

std::vector<DType> seeds_for_all(const FunctionBody& body) {
  std::vector<DType> seeds;
  for (const Output& result : body.results) {
    const bool takes_seed = is_differentiable(result.dtype()) && result.dtype() != DType::kResource;
    seeds.push_back(takes_seed ? result.dtype() : DType::kInvalid);
  }
  return seeds;
}

FunctionPtr prepare(const GraphFunction& function, std::span<const Tensor> arguments,
                    const std::vector<bool>& followed, int order) {
  // The result serves arguments of any shape, but a handle is always that of one kind of variable.
  std::vector<TensorType> types;
  for (const Tensor& argument : arguments) {
    TensorType& type = types.emplace_back(type_of(argument));
    type.shape = PartialShape::unknown();
    for (TensorType& held : type.contents) held.shape = PartialShape::unknown();
  }
  FunctionBody body = copy_body(function, types);
  Request request = {.source = "gradients", .is_lenient = true};
  Prepared prepared;
  for (int i = 0; i < order; ++i) {
    FunctionPullback pullback =
        pull_back_function(request, function.name(), body, seeds_for_all(body), followed);
    if (!request.is_incomplete) prepared.pullbacks.push_back(std::move(pullback));
  }
  prepared.uses_tensor_arrays = request.was_source_read;
  // Nested tapes would share the gradient arrays of one source.
  if (prepared.uses_tensor_arrays && order > 1) prepared.pullbacks.clear();
  FunctionPtr forward = make_function(function.name(), std::move(body));
  prepared_for(*forward, std::move(prepared));
  return forward;
}

const FunctionPullback* find_prepared(const GraphFunction& function, const Step& step) {
  const Prepared& prepared = prepared_for(function);
  if (prepared.uses_tensor_arrays && step.num_visits() > 1) return nullptr;
  const std::vector<DType> arrived = arrived_dtypes(step);
  for (const FunctionPullback& pullback : prepared.pullbacks) {
    bool covers = true;
    for (size_t i = 0; i < arrived.size(); ++i) {
      covers &= arrived[i] == DType::kInvalid ||
                (i < pullback.seeds.size() && pullback.seeds[i] == arrived[i]);
    }
    for (int i = 0; i < step.num_inputs(); ++i) {
      covers &= !step.needs(i) || std::ranges::binary_search(pullback.sources, i);
    }
    if (covers) return &pullback;
  }
  return nullptr;
}

// `whole` without the results that no gradient has reached. Zeros in their place would meet an
// infinite slope as NaN, and give a gradient to what only those results depend on.
const FunctionPullback& narrowed(const FunctionPullback& whole, const GraphFunction& function,
                                 const Step& step) {
  std::vector<DType> seeds = arrived_dtypes(step);
  seeds.resize(whole.seeds.size());
  if (seeds == whole.seeds) return whole;
  std::string key = "narrowed ";
  for (const DType seed : seeds) key += seed == DType::kInvalid ? '0' : '1';
  const std::shared_ptr<void> narrow = function.derived(key, [&] {
    std::vector<bool> needs(step.num_inputs());
    for (const int source : whole.sources) needs[source] = true;
    FunctionBody body = copy_body(function);
    Request request = {.source = "gradients"};
    FunctionPullback made = pull_back_function(request, function.name(), body, seeds, needs);
    const bool has_its_residuals = std::ssize(body.results) == step.num_outputs();
    return std::make_shared<FunctionPullback>(has_its_residuals ? made : whole);
  });
  return *static_cast<const FunctionPullback*>(narrow.get());
}

Gradients call_pullback(const FunctionPullback& pullback, const Step& step) {
  const FunctionPtr& backward = pullback.pullback.function;
  if (backward->body().results.empty()) return {};
  return pullback.gradients(step, 0, apply_call(backward, pullback.arguments(step, 0)));
}

}  // namespace

FunctionPtr prepare_call(const FunctionPtr& function, std::span<const Tensor> arguments,
                         const std::vector<bool>& followed, int order) {
  if (arguments.size() != function->body().parameters.size())
    return function;  // The call will say so.
  std::string key = "prepared " + std::to_string(order) + ' ';
  for (const bool is_followed : followed) key += is_followed ? '1' : '0';
  return *std::static_pointer_cast<FunctionPtr>(function->derived(key, [&] {
    return std::make_shared<FunctionPtr>(prepare(*function, arguments, followed, order));
  }));
}

Gradients call_gradients(Step& step) {
  const FunctionPtr function = step.attrs()["f"].as_function();
  if (const FunctionPullback* pullback = find_prepared(*function, step)) {
    return call_pullback(narrowed(*pullback, *function, step), step);
  }
  FunctionBody body = body_for(*function, step, 0);
  const FunctionPullback pullback = pull_back_function(step.request(), function->name(), body,
                                                       arrived_dtypes(step), step.needed_inputs());
  if (std::ssize(body.results) > step.num_outputs()) {
    Attrs attrs = step.attrs();
    const FunctionPtr forward = make_function(function->name(), std::move(body));
    attrs.set("f", forward);
    attrs.set("Tout", forward->result_dtypes());
    step.extend(std::move(attrs), [] { return std::vector<Tensor>(); });
  }
  return call_pullback(pullback, step);
}

}  // namespace brook::autodiff
