#include "graph/function_trace.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/asset_path.h"
#include "graph/effects.h"
#include "graph/graph_trace.h"
#include "graph/names.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

// Calls `visit` on `trace` and those around it, as far as they build functions.
template <class Visit>
void for_each_function_trace(Trace* trace, const Visit& visit) {
  for (; trace != nullptr; trace = trace->outer()) {
    auto* function_trace = dynamic_cast<FunctionTrace*>(trace);
    if (function_trace == nullptr) return;
    visit(*function_trace);
  }
}

}  // namespace

std::vector<Watcher*> active_watchers() {
  std::vector<Watcher*> watchers;
  for (Recorder* recorder : active_recorders()) {
    if (auto* watcher = dynamic_cast<Watcher*>(recorder)) watchers.push_back(watcher);
  }
  return watchers;
}

Trace* initializing_trace() {
  Trace* trace = Trace::current();
  while (dynamic_cast<FunctionTrace*>(trace) != nullptr ||
         dynamic_cast<SequenceTrace*>(trace) != nullptr) {
    trace = trace->outer();
  }
  return trace;
}

void notice_variable(const Tensor& handle) {
  for (Watcher* watcher : active_watchers()) watcher->notice_variable(handle);
  for_each_function_trace(Trace::current(), [&](FunctionTrace& trace) {
    for (Watcher* watcher : trace.outer_watchers_) watcher->notice_variable(handle);
    if (trace.variable_keys_.insert(handle).second) trace.variables_.push_back(handle);
  });
}

bool is_watched(const TensorKey& tensor) {
  const auto follows = [&](const Watcher* watcher) { return watcher->follows(tensor); };
  bool found = std::ranges::any_of(active_watchers(), follows);
  for_each_function_trace(Trace::current(), [&](const FunctionTrace& trace) {
    found = found || std::ranges::any_of(trace.outer_watchers_, follows);
  });
  return found;
}

Node& add_parameter(FunctionBody& body, const TensorType& type, std::string_view name) {
  Node& node = body.graph->add({.name = body.graph->names().unique(name),
                                .op = std::string(kParameterOp),
                                .attrs = {{"T", type.dtype},
                                          {"index", static_cast<int>(body.parameters.size())},
                                          {"shape", type.shape}}});
  if (!type.contents.empty()) refine_type(node.output(0), type);
  body.parameters.push_back(&node);
  return node;
}

FunctionPtr make_function(std::string name, FunctionBody body) {
  for (int i = 0; i < std::ssize(body.parameters); ++i) {
    Node& parameter = *body.parameters[i];
    if (parameter.attrs()["index"].as_int() == i) continue;
    const TensorType type = static_type(parameter.output(0));
    Attrs attrs = parameter.attrs();
    attrs.set("index", i);
    body.graph->rewrite(parameter, {}, std::move(attrs));
    if (!type.contents.empty()) refine_type(parameter.output(0), type);
  }
  NameTable& names = body.graph->names();
  for (const std::string& taken : body.result_names) names.mark_as_used(taken);
  while (body.result_names.size() < body.results.size()) {
    body.result_names.push_back(names.unique("result"));
  }
  return std::make_shared<GraphFunction>(std::move(name), std::move(body));
}

// The watchers are listed first, since the constructor of Trace sets them aside.
FunctionTrace::FunctionTrace() : FunctionTrace(active_watchers()) {}

FunctionTrace::FunctionTrace(std::vector<Watcher*> outer_watchers)
    : Trace(std::make_shared<Graph>()), outer_watchers_(std::move(outer_watchers)) {
  body_.graph = graph();
  capture_body_.graph = graph();
}

Tensor FunctionTrace::add_parameter(const TensorType& type, std::string_view name) {
  return to_tensor(brook::add_parameter(body_, type, name).output(0));
}

Output FunctionTrace::resolve(const Tensor& tensor) {
  if (tensor.impl().graph == graph()) return tensor.impl().output;
  if (const auto found = imported_.find(tensor); found != imported_.end()) return found->second;
  return tensor.is_symbolic() ? import_symbolic(tensor) : import_concrete(tensor);
}

Output FunctionTrace::import_concrete(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (is_handle(dtype) || is_asset_path(tensor)) return capture(tensor, type_of(tensor));
  if (is_floating(dtype) || is_complex(dtype)) {
    const auto follows = [&](const Watcher* watcher) { return watcher->follows(tensor); };
    bool is_followed_outside = false;
    for_each_function_trace(this, [&](const FunctionTrace& trace) {
      is_followed_outside |= std::ranges::any_of(trace.outer_watchers_, follows);
    });
    if (is_followed_outside) return capture(tensor, type_of(tensor));
    for_each_function_trace(this, [&](FunctionTrace& trace) { trace.frozen_.push_back(tensor); });
  }
  return imported_[tensor] = Trace::resolve(tensor);
}

Output FunctionTrace::import_symbolic(const Tensor& tensor) {
  if (outer() == nullptr) return Trace::resolve(tensor);  // Which explains the mistake.
  const Output outside = outer()->resolve(tensor);
  // Sizes and axes stay constants, so that shapes stay known.
  if (is_integer(outside.dtype())) {
    if (std::optional<Value> known = constant_value(outside)) {
      return Trace::resolve(to_tensor(std::move(*known)));
    }
  }
  return capture(tensor, static_type(outside));
}

Output FunctionTrace::capture(const Tensor& tensor, const TensorType& type) {
  const Output parameter = brook::add_parameter(capture_body_, type, "captured").output(0);
  captures_.push_back(tensor);
  imported_.emplace(tensor, parameter);
  return parameter;
}

Node& FunctionTrace::add(NodeSpec spec) {
  Node& node = Trace::add(std::move(spec));
  order(node);
  return node;
}

// Reads may pass each other, and nothing else may pass an effect.
void FunctionTrace::order(Node& node) {
  const Effect effect = effect_of(node);
  if (effect < Effect::kReads) return;
  if (last_effect_ != nullptr) graph()->add_control_input(node, *last_effect_);
  if (effect == Effect::kReads) {
    reads_since_effect_.push_back(&node);
    return;
  }
  for (Node* read : std::exchange(reads_since_effect_, {})) graph()->add_control_input(node, *read);
  last_effect_ = &node;
}

TracedBody FunctionTrace::finish(std::span<const Tensor> results) {
  for (const Tensor& result : results) {
    if (!result.defined()) {
      throw invalid_argument("result {} of the traced function is an undefined tensor",
                             body_.results.size());
    }
    body_.results.push_back(resolve(result));
  }
  body_.parameters.insert(body_.parameters.end(), capture_body_.parameters.begin(),
                          capture_body_.parameters.end());
  if (last_effect_ != nullptr) body_.control_results.push_back(last_effect_);
  return {std::move(body_), captures_};
}

Tensor FunctionTrace::captured_by(const Node& parameter) const {
  const std::vector<Node*>& parameters = capture_body_.parameters;
  const auto found = std::ranges::find(parameters, &parameter);
  return found == parameters.end() ? Tensor() : captures_[found - parameters.begin()];
}

TracedBody trace_body(std::span<const TensorType> parameters,
                      FunctionRef<std::vector<Tensor>(const std::vector<Tensor>&)> function) {
  FunctionTrace trace;
  std::vector<Tensor> arguments;
  arguments.reserve(parameters.size());
  for (const TensorType& type : parameters) arguments.push_back(trace.add_parameter(type));
  return trace.finish(function(arguments));
}

}  // namespace brook
