#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "brook/variable.h"
#include "graph/tensor_key.h"
#include "graph/trace.h"

namespace brook {

// A graph that is built to be run by sessions, with what its traces remember between them.
struct GraphUnderConstruction {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  // The variables that belong to the graph, and the node that gives each its first value.
  std::vector<Variable> variables;
  std::vector<Node*> initializers;
  // The constant that stands for each concrete tensor, so that a gradient can be asked for it.
  std::unordered_map<TensorKey, Output, TensorKey::Hash> constants;
};

// Adds to such a graph. Effects happen only when a run asks for them, in no implied order.
class GraphTrace : public Trace {
 public:
  explicit GraphTrace(std::shared_ptr<GraphUnderConstruction> target);

  Output resolve(const Tensor& tensor) override;
  GraphUnderConstruction& target() const { return *target_; }

 private:
  std::shared_ptr<GraphUnderConstruction> target_;
};

}  // namespace brook
