#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/function.h"

namespace brook {

// Copies parts of one graph into another. A copy keeps its name, unless that is taken.
class NodeCopier {
 public:
  // What becomes of control edges.
  enum class Control { kKeep, kDrop };

  explicit NodeCopier(Graph& target, Control control = Control::kKeep)
      : target_(target), control_(control) {}

  // Makes copies use `replacement` where the originals use `original`. The node of `original` is
  // then not copied, nor what only it depends on, unless another of its outputs is needed.
  void substitute(Output original, Output replacement);

  // Has `rewrite` see each sound node before it is copied. That may change `spec`, whose inputs are
  // already in the target, and return null; or add a node in place of the copy, and return that.
  using Rewrite = std::function<Node*(Node& original, NodeSpec& spec)>;
  void intercept(Rewrite rewrite) { rewrite_ = std::move(rewrite); }

  // Copies `roots` and what they depend on, as far as that has not been done. No recursion.
  void copy(std::span<Node* const> roots);
  // The same for tensors. Returns what stands for each.
  std::vector<Output> copy(std::span<const Output> outputs);

  // The copy of a node, or the node of its substitute.
  Node* counterpart(const Node* original) const { return nodes_.at(original); }

 private:
  bool is_ready(Output original) const;
  Output counterpart(Output original) const;
  Node* first_missing_dependency(const Node& node, int& cursor) const;
  void copy_one(Node& node);

  Graph& target_;
  Control control_;
  Rewrite rewrite_;
  std::unordered_map<Output, Output, OutputHash> substitutes_;
  std::unordered_map<const Node*, Node*> nodes_;
  std::unordered_map<const Node*, Node*> copies_;
  std::vector<Node*> with_back_edges_;
};

// `root` and the nodes that it depends on through data edges, in no particular order.
std::vector<Node*> data_ancestors(Node& root);

// A copy of a function's body that may be changed. `types`, if given, adds to what is known of the
// parameters.
FunctionBody copy_body(const GraphFunction& function, std::span<const TensorType> types = {});

// Copies what the results of `function` depend on into the current trace, and returns them. The
// copies are not recorded, and not ordered among the trace's effects.
std::vector<Tensor> inline_call(const GraphFunction& function, std::span<const Tensor> arguments);

}  // namespace brook
