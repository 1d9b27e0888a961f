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

const char* TF_OperationName(TF_Operation* oper) { return to_node(oper)->name().c_str(); }

const char* TF_OperationOpType(TF_Operation* oper) { return to_node(oper)->op().c_str(); }

const char* TF_OperationDevice(TF_Operation* oper) { return to_node(oper)->spec().device.c_str(); }

int TF_OperationNumInputs(TF_Operation* oper) { return to_node(oper)->num_inputs(); }

int TF_OperationNumOutputs(TF_Operation* oper) { return to_node(oper)->num_outputs(); }

TF_Output TF_OperationInput(TF_Input input) {
  const Node& node = *to_node(input.oper);
  if (input.index < 0 || input.index >= node.num_inputs()) return {nullptr, -1};
  return to_c(node.input(input.index));
}

TF_DataType TF_OperationOutputType(TF_Output output) {
  return guarded(nullptr, [&] {
    return static_cast<TF_DataType>(output_in(to_node(output.oper)->graph(), output).dtype());
  });
}
