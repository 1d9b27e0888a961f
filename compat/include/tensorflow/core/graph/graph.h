#pragma once

// A view of a graph of the C API. Nodes can be added and rewired, but not removed.

#include "tensorflow/c/c_api.h"
#include "tensorflow/core/framework/node_def_util.h"

namespace tensorflow {

class Graph;

/// It lives as long as its graph.
class Node {
 public:
  Node(Graph* graph, int id, TF_Operation* oper);

  int id() const { return id_; }
  const std::string& name() const { return name_; }
  const std::string& type_string() const { return type_; }
  std::string requested_device() const { return TF_OperationDevice(oper_); }
  bool IsOp() const { return true; }
  bool IsConstant() const { return type_ == "Const"; }
  bool IsVariable() const { return type_ == "Variable" || type_ == "VariableV2"; }

  int32_t num_inputs() const { return TF_OperationNumInputs(oper_); }
  int32_t num_outputs() const { return TF_OperationNumOutputs(oper_); }
  DataType input_type(int32_t i) const {
    return static_cast<DataType>(TF_OperationInputType({oper_, i}));
  }
  DataType output_type(int32_t i) const {
    return static_cast<DataType>(TF_OperationOutputType({oper_, i}));
  }
  Status input_node(int i, Node** source) const;
  Status input_node(int i, const Node** source) const {
    return input_node(i, const_cast<Node**>(source));
  }
  /// The source of each data input, then of each control input.
  std::vector<Node*> in_nodes() const;

  /// As the node was when this was first called, or when it last changed.
  const NodeDef& def() const;
  AttrSlice attrs() const { return def(); }
  std::string DebugString() const { return def().ShortDebugString(); }

  /// Not in TensorFlow.
  Graph* graph() const { return graph_; }
  TF_Operation* c_operation() const { return oper_; }

 private:
  friend class Graph;

  Graph* graph_;
  int id_;
  TF_Operation* oper_;
  std::string name_;
  std::string type_;
  mutable std::unique_ptr<NodeDef> def_;
};

/// The ops of the library.
class OpRegistry {
 public:
  static OpRegistry* Global();
  Status LookUpOpDef(const std::string& name, const OpDef** def) const;
  void Export(bool include_internal, OpList* ops) const;

 private:
  OpRegistry();
  OpList ops_;
};

class Graph {
 public:
  explicit Graph(const OpRegistry* registry = nullptr);
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// In the order of their ids. There are no source and sink nodes.
  std::vector<Node*> nodes() const;
  std::vector<Node*> op_nodes() const { return nodes(); }
  int num_nodes() const;
  int num_op_nodes() const { return num_nodes(); }
  /// Null if there is none.
  Node* FindNodeId(int id) const;

  Status UpdateEdge(Node* source, int source_index, Node* node, int index);
  void AddControlEdge(Node* source, Node* node);
  Status AddFunctionLibrary(const FunctionDefLibrary& library);
  /// Leaves `graph_def` empty if the graph is too large for one.
  void ToGraphDef(GraphDef* graph_def) const { Export(graph_def).IgnoreError(); }

  /// Not in TensorFlow.
  Status Export(GraphDef* graph_def) const;
  /// The inputs in `graph_def` may also name nodes of this graph.
  Status Import(const GraphDef& graph_def);
  TF_Graph* c_graph() const { return graph_; }
  /// Null for null.
  Node* NodeOf(TF_Operation* oper) const;

 private:
  friend class Node;
  class Nodes;

  TF_Graph* graph_;
  std::unique_ptr<Nodes> nodes_;
};

struct GraphConstructorOptions {};

inline Status ConvertGraphDefToGraph(const GraphConstructorOptions& /*options*/,
                                     const GraphDef& graph_def, Graph* graph) {
  return graph->Import(graph_def);
}

namespace graph {
/// Names `device` in each node that names none.
void SetDefaultDevice(const std::string& device, GraphDef* graph_def);
}  // namespace graph

}  // namespace tensorflow
