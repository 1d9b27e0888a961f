#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "brook/variable.h"
#include "graph/tensor_key.h"
#include "graph/trace.h"

namespace brook {

class VariableStore;

// A graph that is built to be run by sessions, with what its traces remember between them.
struct GraphUnderConstruction {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  // The variables that belong to the graph, and the node that gives each its first value.
  std::vector<Variable> variables;
  std::vector<Node*> initializers;
  // What `get_variable` made in it; null until that is first used.
  std::shared_ptr<VariableStore> store;
  // The one node for each variable that was made outside the graph, where its gradient gathers.
  std::unordered_map<TensorKey, Output, TensorKey::Hash> handles;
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

// Adds to the graph of the current trace, such that what touches state runs in the order of its
// application, and after all that any of it takes from outside has been computed. That is the order
// of a call, but with no function in between, which a ref could not pass.
class SequenceTrace : public Trace {
 public:
  SequenceTrace();

  Output resolve(const Tensor& tensor) override;
  Node& add(NodeSpec spec) override;
  // A bool scalar that is computed after all of it.
  Tensor finish();

 private:
  Node* start_;
  Node* last_;
  std::unordered_set<const Node*> own_;
  std::unordered_map<Output, Output, OutputHash> imported_;
};

// An Identity node with a name and a device of the caller's choice, which tapes see.
Tensor add_identity(Trace& trace, const Operand& x, const std::string& name,
                    const std::string& device = {});

}  // namespace brook
