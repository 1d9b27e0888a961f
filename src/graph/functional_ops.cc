#include "graph/functional_ops.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

// Gives all the bodies the same captures, in the same order, and returns those.
std::vector<Tensor> share_captures(std::span<TracedBody> bodies) {
  std::vector<Tensor> shared;
  std::unordered_map<TensorKey, size_t, TensorKey::Hash> places;
  for (const TracedBody& traced : bodies) {
    for (const Tensor& capture : traced.captures) {
      if (places.emplace(capture, shared.size()).second) shared.push_back(capture);
    }
  }
  for (TracedBody& traced : bodies) {
    std::vector<Node*>& parameters = traced.body.parameters;
    std::vector<Node*> own(shared.size());
    for (size_t i = traced.captures.size(); i-- > 0; parameters.pop_back()) {
      own[places.at(traced.captures[i])] = parameters.back();
    }
    for (size_t i = 0; i < shared.size(); ++i) {
      if (own[i] != nullptr) {
        parameters.push_back(own[i]);
      } else {
        add_parameter(traced.body, type_of(shared[i]), "unused");
      }
    }
  }
  return shared;
}

bool any_stateful(std::span<const FunctionPtr> functions) {
  return std::ranges::any_of(functions, &GraphFunction::is_stateful);
}

// A call in a trace can be given more outputs later; one that runs at once cannot.
FunctionPtr prepare_for_watchers(const FunctionPtr& function, std::span<const Tensor> arguments) {
  if (Trace::current() != nullptr) return function;
  std::vector<bool> followed(arguments.size());
  std::vector<const Watcher*> following;
  for (const Watcher* watcher : active_watchers()) {
    bool follows_any = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (watcher->follows(arguments[i])) followed[i] = follows_any = true;
    }
    if (follows_any) following.push_back(watcher);
  }
  if (following.empty()) return function;
  return following[0]->prepare_call(function, arguments, followed,
                                    static_cast<int>(following.size()));
}

}  // namespace

std::vector<Tensor> apply_call(const FunctionPtr& function, const std::vector<Tensor>& arguments) {
  const FunctionPtr called = prepare_for_watchers(function, arguments);
  std::vector<Tensor> results =
      apply_op(called->is_stateful() ? "StatefulPartitionedCall" : "PartitionedCall", arguments,
               {{"f", called}, {"Tout", called->result_dtypes()}});
  results.resize(function->body().results.size());
  return results;
}

std::vector<Tensor> apply_while(const std::string& name, TracedBody condition, TracedBody body,
                                std::vector<Tensor> initial) {
  const size_t num_variables = initial.size();
  TracedBody parts[] = {std::move(condition), std::move(body)};
  for (Tensor& capture : share_captures(parts)) initial.push_back(std::move(capture));

  FunctionBody& step = parts[1].body;
  std::vector<PartialShape> shapes;
  for (size_t i = 0; i < step.parameters.size(); ++i) {
    const Output parameter = step.parameters[i]->output(0);
    if (i >= num_variables) step.results.push_back(parameter);
    shapes.push_back(static_type(parameter).shape);
  }
  const FunctionPtr functions[] = {make_function(name + "_cond", std::move(parts[0].body)),
                                   make_function(name + "_body", std::move(step))};
  std::vector<Tensor> results =
      apply_op(any_stateful(functions) ? "While" : "StatelessWhile", initial,
               {{"cond", functions[0]}, {"body", functions[1]}, {"output_shapes", shapes}});
  results.resize(num_variables);
  return results;
}

std::vector<Tensor> apply_branches(const std::string& name, const Tensor& selector,
                                   std::vector<TracedBody> branches) {
  std::vector<Tensor> inputs = share_captures(branches);
  inputs.insert(inputs.begin(), selector);
  std::vector<FunctionPtr> functions;
  for (TracedBody& branch : branches) {
    functions.push_back(
        make_function(format("{}_branch_{}", name, functions.size()), std::move(branch.body)));
  }
  Attrs attrs = {{"Tout", functions[0]->result_dtypes()},
                 {"output_shapes", result_shapes(functions)}};
  const bool is_if = selector.dtype() == DType::kBool;
  if (is_if) {
    attrs.set("then_branch", functions[0]);
    attrs.set("else_branch", functions[1]);
  } else {
    attrs.set("branches", functions);
  }
  return apply_op(format("{}{}", any_stateful(functions) ? "" : "Stateless", is_if ? "If" : "Case"),
                  inputs, attrs);
}

std::vector<PartialShape> result_shapes(std::span<const FunctionPtr> functions) {
  std::vector<PartialShape> shapes;
  for (size_t i = 0; i < functions[0]->body().results.size(); ++i) {
    PartialShape shape = static_type(functions[0]->body().results[i]).shape;
    for (const FunctionPtr& function : functions.subspan(1)) {
      shape = shape.relaxed_with(static_type(function->body().results[i]).shape);
    }
    shapes.push_back(std::move(shape));
  }
  return shapes;
}

}  // namespace brook
