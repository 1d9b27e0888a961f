#include "brook/gradients.h"

#include <algorithm>

#include "brook/array.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"
#include "handles.h"
#include "tensorflow/c/brook_extensions.h"

namespace brook::c_api {
namespace {

std::vector<Tensor> tensors_in(const Graph& graph, const TF_Output* outputs, int count) {
  std::vector<Tensor> tensors;
  for (const Output output : outputs_in(graph, outputs, count))
    tensors.push_back(to_tensor(output));
  return tensors;
}

bool is_used(const Graph& graph, const std::string& scope) {
  return std::ranges::any_of(
      graph.nodes(), [&](const Node* node) { return (node->name() + '/').starts_with(scope); });
}

std::string free_scope(const Graph& graph, const char* name) {
  while (true) {
    std::string scope = unique_name(name) + '/';
    if (!is_used(graph, scope)) return scope;
  }
}

std::string scope_for(const Graph& graph, const char* prefix) {
  if (prefix == nullptr) return free_scope(graph, "gradients");
  std::string scope = std::string(prefix) + '/';
  if (!is_used(graph, scope)) return scope;
  throw invalid_argument("the prefix '{}' is already used by a node", printable(prefix));
}

void add_gradients(const Trace& trace, const TF_Output* y, int ny, const TF_Output* x, int nx,
                   const TF_Output* dx, GradientOptions options, TF_Output* dy) {
  const Graph& graph = *trace.graph();
  options.seeds = tensors_in(graph, dx, dx == nullptr ? 0 : ny);
  const Gradients results = gradients(tensors_in(graph, y, ny), tensors_in(graph, x, nx), options);
  const NameScope same_scope(options.name);
  for (int i = 0; i < nx; ++i) {
    // Always a new node: a gradient may be its own seed, which TensorFlow cannot both feed and
    // fetch.
    dy[i] = results[i].is_none() ? TF_Output{} : to_c(output_of(identity(results[i])));
  }
}

}  // namespace
}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

void TF_AddGradients(TF_Graph* graph, TF_Output* y, int ny, TF_Output* x, int nx, TF_Output* dx,
                     TF_Status* status, TF_Output* dy) {
  TF_AddGradientsWithPrefix(graph, nullptr, y, ny, x, nx, dx, status, dy);
}

void TF_AddGradientsWithPrefix(TF_Graph* graph, const char* prefix, TF_Output* y, int ny,
                               TF_Output* x, int nx, TF_Output* dx, TF_Status* status,
                               TF_Output* dy) {
  guarded(status, [&] {
    const Graph& in = *graph->graph;
    const std::scoped_lock lock(in.mutex());
    const Trace trace(graph->graph);
    add_gradients(trace, y, ny, x, nx, dx,
                  {.unconnected_is_zero = true, .name = scope_for(in, prefix)}, dy);
  });
}

void TF_BrookAddGradients(TF_Graph* graph, const char* scope, const TF_Output* y, int ny,
                          const TF_Output* x, int nx, const TF_Output* dx,
                          TF_Operation* const* control_inputs, int num_control_inputs,
                          TF_Status* status, TF_Output* dy) {
  guarded(status, [&] {
    const std::scoped_lock lock(graph->graph->mutex());
    Trace trace(graph->graph);
    trace.control_inputs = nodes_in(*graph->graph, control_inputs, num_control_inputs);
    add_gradients(trace, y, ny, x, nx, dx, {.name = free_scope(*graph->graph, scope)}, dy);
  });
}
