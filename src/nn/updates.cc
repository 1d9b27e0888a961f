#include "nn/updates.h"

#include <mutex>

#include "brook/array.h"
#include "brook/v1.h"
#include "graph/graph_trace.h"

namespace brook::nn {
namespace {

bool is_in_v1_graph() { return dynamic_cast<GraphTrace*>(Trace::current()) != nullptr; }

}  // namespace

Tensor run_update(const std::function<void()>& update) {
  if (is_in_v1_graph()) return v1::group(update);
  const TraceScope unrecorded(Trace::current());
  update();
  return tensor(true);
}

Tensor after_update(const Tensor& result, const std::function<void()>& update) {
  if (!is_in_v1_graph()) {
    run_update(update);
    return result;
  }
  const Tensor done = v1::group([&] {
    identity(result);  // A group waits for all that it takes from outside.
    update();
  });
  Tensor ordered = identity(result);
  Graph& graph = *Trace::current()->graph();
  const std::scoped_lock lock(graph.mutex());
  graph.add_control_input(*output_of(ordered).node, *output_of(done).node);
  return ordered;
}

}  // namespace brook::nn
