#pragma once

// TensorFlow 1's way of working: build a graph, then have a session run parts of it.
//
//     v1::Graph graph;
//     Tensor x, y;
//     {
//       auto scope = graph.as_default();
//       x = v1::placeholder(DType::kFloat32, {kUnknown}, "x");
//       y = v1::named(square(x), "y");
//     }
//     Tensor squares = v1::Session(graph).run({y}, {{x, tensor({1.f, 2.f})}})[0];

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "brook/trace.h"
#include "brook/variable.h"

namespace brook {

struct GraphUnderConstruction;
class GraphTrace;

namespace v1 {

/// Named nodes and their edges. Copies share them. It may grow after sessions have run it.
class BROOK_API Graph {
 public:
  /// While it lives, ops on this thread add to the graph, starting in the root name scope.
  class BROOK_API Scope {
   public:
    explicit Scope(const Graph& graph);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::unique_ptr<GraphTrace> trace_;
  };

  Graph();
  /// The graph that holds `values`, if there is one. Throws `kInvalidArgument` if there are two.
  static std::optional<Graph> of(const Tensors& values);
  [[nodiscard]] Scope as_default() const { return Scope(*this); }

  /// Adds the nodes of a serialized GraphDef, named "prefix/..." if a prefix is given.
  void import_graph_def(std::string_view bytes, const std::string& prefix = {}) const;
  /// A serialized GraphDef that TensorFlow can import.
  std::string to_graph_def() const;

  /// The tensor called "node" or "node:1". Throws `kNotFound`.
  Tensor tensor(std::string_view name) const;
  /// The variables that were made in it.
  std::vector<Variable> variables() const;

  /// The representation, for the library's own use.
  const std::shared_ptr<GraphUnderConstruction>& impl() const { return impl_; }

 private:
  explicit Graph(std::shared_ptr<GraphUnderConstruction> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<GraphUnderConstruction> impl_;
};

// These four are for use in a trace, and throw `kFailedPrecondition` eagerly.

/// A tensor that each run must feed.
BROOK_API Tensor placeholder(DType dtype, const PartialShape& shape = PartialShape::unknown(),
                             const std::string& name = "Placeholder");
/// `x` under a name of your choice, after the current name scope.
BROOK_API Tensor named(const Operand& x, const std::string& name);
/// "node:index".
BROOK_API std::string name_of(const Tensor& tensor);
/// A tensor to fetch for the effects of `action`, such as assignments. They happen in order, in
/// each run that fetches it and in no other.
BROOK_API Tensor group(const std::function<void()>& action);

/// Runs parts of a graph, and holds the values of its variables. Copies share them, and any number
/// of threads may run at once.
class BROOK_API Session {
 public:
  /// Pairs of a tensor of the graph, any tensor, and the value that stands in for it.
  using Feeds = std::vector<std::pair<Tensor, Tensor>>;

  explicit Session(Graph graph);

  /// Gives each of the graph's variables its first value, in the order in which they were made.
  void initialize_variables() const;
  /// Computes what `fetches` need, and no more.
  Tensors run(const Tensors& fetches, const Feeds& feeds = {}) const;

  /// The representation, for the library's own use.
  struct Impl;
  Impl& impl() const { return *impl_; }

 private:
  Graph graph_;
  std::shared_ptr<Impl> impl_;
};

}  // namespace v1
}  // namespace brook
