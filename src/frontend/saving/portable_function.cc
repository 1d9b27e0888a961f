#include "frontend/saving/portable_function.h"

#include <algorithm>
#include <utility>

#include "frontend/saving/rewriter.h"
#include "graph/apply.h"
#include "graph/function_trace.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

constexpr int kCounters = 2;
// TensorFlow sets this on every loop that it builds, so it tells those that have the counters.
constexpr std::string_view kOriginalOutputs = "_num_original_outputs";

bool lacks_counters(const Node& node) {
  return (node.op() == "While" || node.op() == "StatelessWhile") &&
         node.attrs().find(kOriginalOutputs) == nullptr &&
         node.attrs().find("_lower_using_switch_merge") == nullptr;
}

std::vector<PartialShape> output_shapes(Node& node, std::vector<PartialShape> shapes = {}) {
  for (int i = 0; i < node.num_outputs(); ++i) shapes.push_back(static_type(node.output(i)).shape);
  return shapes;
}

// `spec` has functions that take the counters already.
Node* add_loop(Rewriter& rewriter, Node& original, NodeSpec& spec) {
  spec.inputs.insert(spec.inputs.begin(), {rewriter.constant(spec.name + "/steps", tensor(0)),
                                           rewriter.constant(spec.name + "/limit", tensor(-1))});
  spec.attrs.erase("T");
  spec.attrs.erase("_output_shapes");
  spec.attrs.set("output_shapes", output_shapes(original, std::vector<PartialShape>(kCounters)));
  spec.attrs.set(kOriginalOutputs, original.num_outputs() + kCounters);
  spec.attrs.set("_lower_using_switch_merge", true);
  Node& loop = rewriter.graph().add(std::move(spec));
  for (int i = 0; i < original.num_outputs(); ++i) {
    rewriter.copier().substitute(original.output(i), loop.output(i + kCounters));
  }
  return &loop;
}

}  // namespace

FunctionPtr PortableFunctions::operator()(const FunctionPtr& function) {
  if (const auto found = copies_.find(function); found != copies_.end()) return found->second;
  return copies_[function] = make_function(function->name(), copy(*function));
}

FunctionBody PortableFunctions::copy(const GraphFunction& function) {
  return copy(function, Use::kCall);
}

AttrValue PortableFunctions::convert(const AttrValue& functions) {
  if (!functions.is_list()) return (*this)(functions.as_function());
  std::vector<FunctionPtr> all = functions.as_functions();
  for (FunctionPtr& function : all) function = (*this)(function);
  return all;
}

FunctionBody PortableFunctions::copy(const GraphFunction& function, Use use) {
  Rewriter rewriter(function.body());
  FunctionBody body = rewriter.copy([&](Node& original, NodeSpec& spec) -> Node* {
    if (lacks_counters(original)) {
      for (const auto& [name, part] :
           {std::pair("cond", Use::kLoopCondition), {"body", Use::kLoopBody}}) {
        const GraphFunction& held = *original.attrs()[name].as_function();
        spec.attrs.set(name, make_function(held.name(), copy(held, part)));
      }
      return add_loop(rewriter, original, spec);
    }
    for (const auto& [name, value] : original.attrs()) {
      if (value.kind() != AttrValue::Kind::kFunction || value.size() == 0) continue;
      spec.attrs.set(name, convert(value));
      spec.attrs.set("_output_shapes", output_shapes(original));
    }
    return nullptr;
  });

  // What a loop only passes on must stay a parameter, or it no longer counts as invariant.
  for (size_t i = 0; i < body.results.size(); ++i) {
    Output& result = body.results[i];
    const bool is_passed_on = i < body.parameters.size() && result.node == body.parameters[i];
    const bool is_kept =
        is_passed_on && (use == Use::kLoopBody || result.dtype() == DType::kResource);
    if (!is_kept) result = rewriter.add("Identity", "Identity", {result});
  }
  if (use == Use::kCall) return body;

  const TensorType counter = {DType::kInt32, {}};
  const Output steps = add_parameter(body, counter, "steps").output(0);
  const Output limit = add_parameter(body, counter, "limit").output(0);
  std::rotate(body.parameters.begin(), body.parameters.end() - kCounters, body.parameters.end());
  if (use == Use::kLoopBody) {
    const Output next = rewriter.add("step", "AddV2", {steps, rewriter.constant("one", tensor(1))});
    body.results.insert(body.results.begin(), {rewriter.add("Identity", "Identity", {next}),
                                               rewriter.add("Identity", "Identity", {limit})});
    body.result_names.clear();
  }
  return body;
}

}  // namespace brook
