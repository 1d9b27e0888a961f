#include <algorithm>

#include "core/errors.h"
#include "graph/shape_inference.h"
#include "handles.h"

namespace brook::c_api {

Node* node_in(const Graph& graph, const TF_Operation* oper) {
  Node* node = to_node(oper);
  if (node == nullptr) throw invalid_argument("a TF_Operation is null");
  if (&node->graph() != &graph)
    throw invalid_argument("node '{}' is in another graph", node->name());
  return node;
}

Output output_in(const Graph& graph, TF_Output output) {
  Node* node = node_in(graph, output.oper);
  if (output.index < 0 || (output.index >= node->num_outputs() && node->fault() == nullptr)) {
    throw out_of_range("node '{}' ({}) has {} outputs, so no output {}", node->name(), node->op(),
                       node->num_outputs(), output.index);
  }
  return {node, output.index};
}

std::vector<Output> outputs_in(const Graph& graph, const TF_Output* outputs, int count) {
  std::vector<Output> checked;
  for (const TF_Output output : items(outputs, count)) checked.push_back(output_in(graph, output));
  return checked;
}

std::vector<Node*> nodes_in(const Graph& graph, const TF_Operation* const* opers, int count) {
  std::vector<Node*> checked;
  for (const TF_Operation* oper : items(opers, count)) checked.push_back(node_in(graph, oper));
  return checked;
}

PartialShape to_shape(const int64_t* dims, int num_dims) {
  if (num_dims < 0) return PartialShape::unknown();
  Shape shape(items(dims, num_dims));
  for (int64_t& size : shape) size = std::max<int64_t>(size, kUnknown);
  return shape;
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

TF_Graph* TF_NewGraph() {
  return guarded(nullptr, [] { return new TF_Graph{std::make_shared<Graph>()}; });
}

void TF_DeleteGraph(TF_Graph* graph) { delete graph; }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  return guarded(nullptr, [&] {
    const std::lock_guard lock(graph->graph->mutex());
    return to_c(graph->graph->find(name));
  });
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  const std::lock_guard lock(graph->graph->mutex());
  const std::span<Node* const> nodes = graph->graph->nodes();
  return *position < nodes.size() ? to_c(nodes[(*position)++]) : nullptr;
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  int rank = kUnknown;
  guarded(status, [&] { rank = static_type(output_in(*graph->graph, output)).shape.rank(); });
  return rank;
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  guarded(status, [&] {
    const PartialShape shape = static_type(output_in(*graph->graph, output)).shape;
    if (shape.rank() != num_dims)
      throw invalid_argument("shape {} is not of rank {}", shape, num_dims);
    std::ranges::copy(shape.dims(), dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  guarded(status, [&] {
    const Output tensor = output_in(*graph->graph, output);
    refine_type(tensor, {tensor.dtype(), to_shape(dims, num_dims)});
  });
}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) {
  return guarded(status, [&] {
    *result = nullptr;
    const std::optional<Value> value = constant_value(output_in(*graph->graph, output));
    if (value) *result = new_tensor(*value);
    return value.has_value();
  });
}

void TF_UpdateEdge(TF_Graph* graph, TF_Output source, TF_Input input, TF_Status* status) {
  guarded(status, [&] {
    Graph& in = *graph->graph;
    const std::lock_guard lock(in.mutex());
    Node& node = *node_in(in, input.oper);
    const Output replacement = output_in(in, source);
    if (input.index >= 0 && input.index < node.num_inputs()) {
      // What was inferred from the old input must still hold.
      static_type(node.input(input.index)).shape.merged_with(static_type(replacement).shape);
    }
    in.set_input(node, input.index, replacement);
  });
}

void TF_AddOperationControlInput(TF_Graph* graph, TF_Operation* oper, TF_Operation* input) {
  guarded(nullptr, [&] {
    Graph& in = *graph->graph;
    const std::lock_guard lock(in.mutex());
    in.add_control_input(*node_in(in, oper), *node_in(in, input));
  });
}
