#pragma once

#include "tensorflow/cc/framework/ops.h"
#include "tensorflow/core/graph/node_builder.h"
#include "tensorflow/core/platform/env.h"

namespace tensorflow {

struct CompositeOpScopes;

/// Where ops are added: a graph, with a name prefix, control dependencies and a device.
///
/// All scopes that come from one root share its graph and one status. That keeps the first error,
/// and after it they add nothing more. They belong to one thread at a time.
class Scope {
 public:
  static Scope NewRootScope();
  Scope(const Scope& other);
  Scope& operator=(const Scope& other);
  ~Scope();

  /// Ops get the prefix "name/", with a suffix if this scope has given out that name before. An
  /// empty name adds nothing.
  Scope NewSubScope(const std::string& name) const;
  /// Ops get this name, made unique, instead of that of their class.
  template <class... Parts>
  Scope WithOpName(Parts... parts) const {
    return WithOpNameText(strings::StrCat(parts...));
  }

  /// These add to the dependencies that the scope has.
  Scope WithControlDependencies(absl::Span<const Operation> dependencies) const;
  Scope WithControlDependencies(const Output& dependency) const;
  Scope WithNoControlDependencies() const;
  const std::vector<Operation>& control_deps() const { return control_deps_; }

  /// These are kept for export. Everything runs on the CPU.
  Scope WithDevice(const std::string& device) const;
  Scope WithAssignedDevice(const std::string& device) const { return WithDevice(device); }
  Scope ColocateWith(const Operation& op) const;
  Scope ColocateWith(const Output& output) const { return ColocateWith(output.op()); }
  Scope ClearColocation() const;
  Scope WithKernelLabel(const std::string& label) const;

  /// An error in this scope is printed, and ends the process.
  Scope ExitOnError() const;
  /// For a helper that adds several ops.
  CompositeOpScopes GetCompositeOpScopes(const std::string& name) const;

  bool ok() const;
  Status status() const;
  void UpdateStatus(const Status& status) const;

  Graph* graph() const { return graph_as_shared_ptr().get(); }
  std::shared_ptr<Graph> graph_as_shared_ptr() const;
  /// These give the scope's error, if it has one.
  Status ToGraphDef(GraphDef* graph_def, bool include_debug_info = false) const;
  Status ToGraph(Graph* graph, GraphConstructorOptions options = {}) const;

  /// For adding a node with a NodeBuilder.
  std::string GetUniqueNameForOp(const std::string& default_name) const;
  void UpdateBuilder(NodeBuilder* builder) const;
  /// NodeBuilder has checked the shapes already.
  Status DoShapeInference(Node* /*node*/) const { return OkStatus(); }

 private:
  struct Shared;
  Scope();
  Scope WithOpNameText(std::string name) const;
  std::string TakeName(const std::string& wanted) const;

  std::shared_ptr<Shared> shared_;
  std::shared_ptr<std::unordered_map<std::string, int>> last_suffixes_;
  std::string prefix_;
  std::string op_name_;
  bool op_name_is_final_ = false;
  bool exits_on_error_ = false;
  std::vector<Operation> control_deps_;
  std::string device_;
  std::string kernel_label_;
  std::set<std::string> colocation_;
};

struct CompositeOpScopes {
  /// For the ops inside.
  Scope child;
  /// For the one that gives the result, which takes the name of the whole.
  Scope last;
};

/// Adds an op that takes no attrs, by its name.
Status CreateOutputWithScope(const std::string& op, absl::Span<const Input> inputs,
                             const Scope& scope, Output* output);

}  // namespace tensorflow
