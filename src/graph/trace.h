#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "graph/recorder.h"

namespace brook {

// While a Trace lives, ops on its thread add nodes to its graph instead of running. Traces nest,
// and end in the reverse of the order in which they began.
class Trace {
 public:
  explicit Trace(std::shared_ptr<Graph> graph);
  virtual ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  // Null when ops run eagerly.
  static Trace* current();
  Trace* outer() const { return outer_; }
  const std::shared_ptr<Graph>& graph() const { return graph_; }

  // The output that stands for `tensor` in this graph. A concrete tensor becomes a Const. Throws
  // kFailedPrecondition for a symbolic tensor of another graph.
  virtual Output resolve(const Tensor& tensor);

  // Adds a node under the name scope, with `control_inputs`, and checks its shapes. `spec.name` is
  // made unique; if it is empty, the op's name stands in.
  virtual Node& add(NodeSpec spec);

  // Empty, or ends in '/'.
  std::string name_scope;
  // Every node that is added runs after these.
  std::vector<Node*> control_inputs;
  // If set, every node that is added counts as made here, as a gradient's nodes do at their op.
  std::optional<std::source_location> location;

 private:
  std::shared_ptr<Graph> graph_;
  Trace* outer_;
  std::vector<Recorder*> outer_recorders_;
};

// Makes `trace` the current one again while it lives, or makes ops run eagerly if that is null.
// They are not recorded meanwhile.
class TraceScope {
 public:
  explicit TraceScope(Trace* trace);
  ~TraceScope();
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;

 private:
  Trace* outer_;
  std::vector<Recorder*> outer_recorders_;
};

// Makes ops run eagerly, and unrecorded, while it lives, even inside a trace.
class EagerScope : TraceScope {
 public:
  EagerScope() : TraceScope(nullptr) {}
};

}  // namespace brook
