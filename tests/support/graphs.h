#pragma once

// Building graphs node by node, with no help from tracing, and running them.

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/function.h"
#include "runtime/session.h"
#include "support/testing.h"

namespace brook::testing {

using Outputs = std::vector<Output>;

class TestGraph {
 public:
  // Builds a loop's condition or body, or a function, from its arguments.
  using Body = std::function<Outputs(TestGraph&, const Outputs&)>;

  // Nodes are named after their op and their number, unless `named` comes first.
  Output add(std::string op, Outputs inputs = {}, Attrs attrs = {}, const Outputs& after = {});
  TestGraph& named(std::string name);
  // In a frame or a branch, a constant needs a node of that context to come `after`.
  Output constant(const Tensor& value, const Outputs& after = {});
  Output placeholder(DType dtype);
  Output resource_variable(DType dtype);

  // The Exits of a TensorFlow 1 loop. The condition and the body get the variables and then the
  // `invariants`.
  Outputs frame(const Outputs& variables, const Outputs& invariants, const Body& condition,
                const Body& body);
  // A TensorFlow 1 branch, of Switch and Merge nodes.
  Outputs switched(Output predicate, const Outputs& arguments, const Body& if_true,
                   const Body& if_false);

  // The same as While, If, Case and call nodes.
  Outputs loop(const Outputs& variables, const Outputs& invariants, const Body& condition,
               const Body& body);
  Outputs branch(Output predicate, const Outputs& arguments, const Body& if_true,
                 const Body& if_false, Attrs attrs = {});
  Outputs choose(Output index, const Outputs& arguments, const std::vector<Body>& branches);
  Outputs call(const Outputs& arguments, const Body& body);

  static FunctionPtr function(const std::vector<DType>& parameters, const Body& body);

  const std::shared_ptr<Graph> graph = std::make_shared<Graph>();

 private:
  std::string next_name_;
};

// Another output of the same node.
inline Output sibling(Output output, int index) { return {output.node, index}; }

using Feeds = std::vector<std::pair<Output, Tensor>>;

std::vector<Tensor> run(Session& session, const Outputs& fetches, const Feeds& feeds = {},
                        const Outputs& targets = {}, const RunLimits& limits = {});
// One fetch, in a new session.
Tensor run(const TestGraph& graph, Output fetch, const Feeds& feeds = {});

}  // namespace brook::testing
