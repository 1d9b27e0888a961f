#pragma once

#include "tensorflow/core/graph/graph.h"

namespace tensorflow {

/// Adds a node of any op, or one that calls a function of the graph. Faults show in `Finalize`.
class NodeBuilder {
 public:
  struct NodeOut {
    NodeOut(Node* node = nullptr, int32_t index = 0) : node(node), index(index) {}
    Node* node;
    int32_t index;
  };

  NodeBuilder(compat_detail::Text name, compat_detail::Text op,
              const OpRegistry* registry = nullptr);
  NodeBuilder(const NodeBuilder&);
  ~NodeBuilder();

  /// One call for each input in the op's definition.
  NodeBuilder& Input(Node* node, int index = 0) { return Input(NodeOut(node, index)); }
  NodeBuilder& Input(NodeOut source);
  NodeBuilder& Input(absl::Span<const NodeOut> sources);
  NodeBuilder& ControlInput(Node* source);
  NodeBuilder& ControlInputs(absl::Span<Node* const> sources);
  NodeBuilder& Device(compat_detail::Text device);

  template <class T>
  NodeBuilder& Attr(compat_detail::Text name, const T& value) {
    SetAttrValue(value, MutableAttr(name));
    return *this;
  }
  template <class T>
  NodeBuilder& Attr(compat_detail::Text name, std::initializer_list<T> values) {
    return Attr(name, absl::Span<const T>(values));
  }

  /// `node` may be null.
  Status Finalize(Graph* graph, Node** node, bool consume = false) const;
  StatusOr<Node*> Finalize(Graph* graph, bool consume = false) const;

  /// Not in TensorFlow.
  AttrValue* MutableAttr(compat_detail::Text name);

 private:
  struct Argument {
    std::vector<NodeOut> sources;
    bool is_list;
  };

  NodeDef def_;
  std::vector<Argument> arguments_;
  std::vector<Node*> control_inputs_;
};

}  // namespace tensorflow
