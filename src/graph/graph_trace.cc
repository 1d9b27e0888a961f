#include "graph/graph_trace.h"

#include <utility>

namespace brook {

GraphTrace::GraphTrace(std::shared_ptr<GraphUnderConstruction> target)
    : Trace(target->graph), target_(std::move(target)) {}

Output GraphTrace::resolve(const Tensor& tensor) {
  if (tensor.is_symbolic() || !control_inputs.empty()) return Trace::resolve(tensor);
  const std::scoped_lock lock(graph()->mutex());
  const auto found = target_->constants.find(tensor);
  if (found != target_->constants.end()) return found->second;
  return target_->constants[tensor] = Trace::resolve(tensor);
}

}  // namespace brook
