#include "frontend/saving/rewriter.h"

#include <utility>

#include "graph/function_trace.h"
#include "graph/names.h"
#include "graph/shape_inference.h"

namespace brook {

Rewriter::Rewriter(const FunctionBody& original)
    : original_(original),
      body_{.graph = std::make_shared<Graph>(),
            .result_names = original.result_names,
            .attrs = original.attrs},
      copier_(*body_.graph) {
  graph().set_producer_version(original.graph->producer_version());
  for (Node* parameter : original.parameters) {
    Node& copy = add_parameter(body_, static_type(parameter->output(0)), parameter->name());
    copier_.substitute(parameter->output(0), copy.output(0));
  }
  for (const Node* node : original.graph->nodes()) graph().names().mark_as_used(node->name());
}

FunctionBody Rewriter::copy(NodeCopier::Rewrite rewrite) {
  copier_.intercept(std::move(rewrite));
  body_.results = copier_.copy(original_.results);
  copier_.copy(original_.control_results);
  for (const Node* node : original_.control_results) {
    body_.control_results.push_back(copier_.counterpart(node));
  }
  return body_;
}

Output Rewriter::add(const std::string& name, std::string op, std::vector<Output> inputs,
                     Attrs attrs) {
  return graph()
      .add({graph().names().unique(name), std::move(op), std::move(inputs), {}, std::move(attrs)})
      .output(0);
}

Output Rewriter::constant(const std::string& name, const Tensor& value) {
  return add(name, "Const", {}, {{"value", value}, {"dtype", value.dtype()}});
}

}  // namespace brook
