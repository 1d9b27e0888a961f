// The two graphs of a TF_WhileParams become the functions of a While node.

#include "function.h"
#include "graph/names.h"
#include "graph/shape_inference.h"

using namespace brook;
using namespace brook::c_api;

namespace {

// The condition or the body.
struct LoopPart : TF_Graph {
  LoopPart(const Graph& parent, std::span<const Output> variables, std::string_view name)
      : TF_Graph{std::make_shared<Graph>()} {
    for (const FunctionPtr& function : parent.functions()) graph->add_function(function);
    for (const Output& variable : variables) {
      Node& node = graph->add({.name = format("{}_input{}", name, inputs.size()),
                               .op = "Placeholder",
                               .attrs = {{"dtype", variable.dtype()}}});
      inputs.push_back(to_c(node.output(0)));
    }
  }

  FunctionPtr function(std::string name, const TF_Output* results, int count) const {
    for (const TF_Output result : items(results, count)) {
      if (result.oper == nullptr) throw invalid_argument("an output of '{}' is not set", name);
    }
    Excerpt excerpt = {.inputs = outputs_in(*graph, inputs.data(), static_cast<int>(inputs.size())),
                       .outputs = outputs_in(*graph, results, count)};
    excerpt.nodes = nodes_besides(*graph, excerpt.inputs);
    return to_function(std::move(name), excerpt);
  }

  std::vector<TF_Output> inputs;
};

// All that a TF_WhileParams points to. It is found again as the body's graph.
struct Loop : LoopPart {
  Loop(std::shared_ptr<Graph> outer, std::vector<Output> first_values)
      : LoopPart(*outer, first_values, "body"),
        condition(*outer, first_values, "cond"),
        parent(std::move(outer)),
        initial(std::move(first_values)),
        results(initial.size(), TF_Output{nullptr, -1}) {}

  LoopPart condition;
  std::shared_ptr<Graph> parent;
  std::vector<Output> initial;
  std::vector<TF_Output> results;
};

Node& add_while(const Loop& loop, const TF_WhileParams& params) {
  if (params.name == nullptr) throw invalid_argument("the loop's name is not set");
  const std::string name = params.name;
  const FunctionPtr condition = loop.condition.function(name + "_cond", &params.cond_output, 1);
  const FunctionPtr body = loop.function(name + "_body", params.body_outputs, params.ninputs);
  const TensorType test = static_type(condition->body().results[0]);
  if (test.dtype != DType::kBool || test.shape.rank() > 0) {
    throw invalid_argument("a loop's condition must be one bool, but is {}{}", test.dtype,
                           test.shape);
  }
  if (body->result_dtypes() != body->parameter_dtypes()) {
    throw invalid_argument("the loop's variables are {}, but its body gives {}",
                           body->parameter_dtypes(), body->result_dtypes());
  }
  // A variable may change its shape.
  const std::vector<PartialShape> shapes(loop.initial.size(), PartialShape::unknown());
  const std::scoped_lock lock(loop.parent->mutex());
  return loop.parent->add(
      {.name = loop.parent->names().unique(name),
       .op = "While",
       .inputs = loop.initial,
       .attrs = {{"cond", condition}, {"body", body}, {"output_shapes", shapes}}});
}

}  // namespace

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status) {
  Loop* loop = guarded(status, [&] {
    if (count == 0) throw invalid_argument("a loop needs at least one variable");
    const std::scoped_lock lock(graph->graph->mutex());
    return new Loop(graph->graph, outputs_in(*graph->graph, inputs, count));
  });
  if (loop == nullptr) return {};
  return {.ninputs = count,
          .cond_graph = &loop->condition,
          .cond_inputs = loop->condition.inputs.data(),
          .cond_output = {nullptr, -1},
          .body_graph = loop,
          .body_inputs = loop->inputs.data(),
          .body_outputs = loop->results.data()};
}

void TF_FinishWhile(const TF_WhileParams* params, TF_Status* status, TF_Output* outputs) {
  guarded(status, [&] {
    if (params->body_graph == nullptr) throw invalid_argument("TF_NewWhile failed for this loop");
    Node& node = add_while(*static_cast<Loop*>(params->body_graph), *params);
    for (int i = 0; i < params->ninputs; ++i) outputs[i] = to_c(node.output(i));
  });
  TF_AbortWhile(params);
}

void TF_AbortWhile(const TF_WhileParams* params) { delete static_cast<Loop*>(params->body_graph); }
