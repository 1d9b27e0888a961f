#include "brook/gradients.h"

#include <algorithm>

#include "brook/array.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "core/print.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"
#include "handles.h"

namespace brook::c_api {
namespace {

std::vector<Tensor> tensors_in(const Graph& graph, const TF_Output* outputs, int count) {
  if (count < 0 || (outputs == nullptr && count > 0)) {
    throw invalid_argument("expected an array of outputs, got null or a negative count");
  }
  std::vector<Tensor> tensors;
  for (int i = 0; i < count; ++i) tensors.push_back(to_tensor(output_in(graph, outputs[i])));
  return tensors;
}

bool is_used(const Graph& graph, const std::string& scope) {
  return std::ranges::any_of(
      graph.nodes(), [&](const Node* node) { return (node->name() + '/').starts_with(scope); });
}

std::string scope_for(const Graph& graph, const char* prefix) {
  while (true) {
    std::string scope = (prefix == nullptr ? unique_name("gradients") : prefix) + '/';
    if (!is_used(graph, scope)) return scope;
    if (prefix != nullptr)
      throw invalid_argument("the prefix '{}' is already used by a node", printable(prefix));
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
    const GradientOptions options = {.seeds = tensors_in(in, dx, dx == nullptr ? 0 : ny),
                                     .unconnected_is_zero = true,
                                     .name = scope_for(in, prefix)};
    const Gradients results = gradients(tensors_in(in, y, ny), tensors_in(in, x, nx), options);
    const NameScope same_scope(options.name);
    for (int i = 0; i < nx; ++i) {
      // Always a new node: a gradient may be its own seed, which TensorFlow cannot both feed and
      // fetch.
      dy[i] = to_c(output_of(identity(results[i])));
    }
  });
}
