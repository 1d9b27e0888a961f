#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "brook/error.h"
#include "graph/op_def.h"
#include "graph/signature.h"
#include "graph/tensor_type.h"

namespace brook {

class Graph;
class Node;
class NameTable;

// One output of a node: a tensor in a graph.
struct Output {
  Node* node = nullptr;
  int index = 0;

  // kInvalid if the node has a fault.
  DType dtype() const;
  bool is_ref() const;
  // "node:index".
  std::string to_string() const;
  bool operator==(const Output&) const = default;
};

struct OutputHash {
  size_t operator()(const Output& output) const {
    return reinterpret_cast<uintptr_t>(output.node) / 16 * 31 + static_cast<size_t>(output.index);
  }
};

// What a node is made from.
struct NodeSpec {
  std::string name;
  std::string op;
  std::vector<Output> inputs = {};  // One with a null node is set later, as a loop's back edge is.
  std::vector<Node*> control_inputs = {};
  Attrs attrs = {};
  std::string device = {};  // Kept for export only: everything runs on the CPU.
  std::source_location location = {};
};

// A node lives as long as its graph.
class Node {
 public:
  ~Node();

  Graph& graph() const { return *graph_; }
  // Its place in `graph().nodes()`.
  int id() const { return id_; }
  const std::string& name() const { return spec_.name; }
  const std::string& op() const { return spec_.op; }
  const std::vector<Output>& inputs() const { return spec_.inputs; }
  const Output& input(int i) const { return spec_.inputs[i]; }
  int num_inputs() const { return static_cast<int>(spec_.inputs.size()); }
  const std::vector<Node*>& control_inputs() const { return spec_.control_inputs; }
  // Complete, unless the node has a fault.
  const Attrs& attrs() const { return spec_.attrs; }
  const NodeSpec& spec() const { return spec_; }

  // Why the node cannot run, such as an op or a dtype that the library lacks; null if it can. Such
  // a node may have any number of outputs, and is an error only for a run that reaches it.
  const Error* fault() const { return fault_.get(); }
  // Throws the fault, if there is one.
  const OpDef& def() const;
  // 0 if the node has a fault.
  int num_outputs() const { return output_types_.size(); }
  Output output(int i) { return {this, i}; }

  // Adds this node's line to an error that passes through it.
  void add_to(Error& error) const;

 private:
  friend class Graph;
  friend struct Output;
  friend class ShapeInference;
  Node(Graph& graph, int id, NodeSpec spec);

  Graph* graph_;
  int id_;
  NodeSpec spec_;
  const OpDef* def_ = nullptr;
  std::unique_ptr<Error> fault_;
  ArgTypes output_types_;
  struct Inferred;
  std::unique_ptr<Inferred> inferred_;  // Filled on demand; see shape_inference.h.
};

// Nodes and their edges. Nodes are added, and rarely changed, but never removed. Always held by a
// shared_ptr. Whoever shares a graph between threads holds `mutex()` to read or change it.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  Graph();
  ~Graph();

  // Completes the attrs, from the inputs and from defaults, and checks them and the inputs' dtypes.
  // Throws, and adds nothing, if they are wrong, the op is unknown or the name is taken.
  Node& add(NodeSpec spec);
  // Adds a node, unchecked, that throws `fault` if a run reaches it.
  Node& add_faulty(NodeSpec spec, Error fault);

  // Sets an input that was left open, or replaces one. Throws if its dtype is wrong.
  void set_input(Node& node, int index, Output source);
  void add_control_input(Node& node, Node& source);
  // Replaces a node's inputs and attrs. It may gain outputs; those it has must keep their dtypes.
  void rewrite(Node& node, std::vector<Output> inputs, Attrs attrs);
  // Throws if another node has that name.
  void rename(Node& node, std::string name);
  // Changes whenever an existing node does, so a compiled program is valid until then.
  uint64_t version() const { return version_; }

  // In the order in which they were added.
  std::span<Node* const> nodes() const;
  // Null if there is none.
  Node* find(std::string_view name) const;
  // "node" or "node:1". Throws kNotFound, or kOutOfRange for an output that the node lacks.
  Output output(std::string_view name) const;
  // The names in use, of nodes and of scopes.
  NameTable& names();

  // Functions known by name, as those of an imported library are. A node holds the functions that
  // it calls by itself, so these matter only for look-up and export. A second of one name replaces
  // the first.
  void add_function(AttrValue::Function function);
  AttrValue::Function find_function(std::string_view name) const;
  std::vector<AttrValue::Function> functions() const;

  // The GraphDef version of the program that wrote the graph; a few ops once meant something else.
  int producer_version() const { return producer_version_; }
  void set_producer_version(int version) { producer_version_ = version; }

  std::recursive_mutex& mutex() const { return mutex_; }

 private:
  struct Storage;
  Node& insert(std::unique_ptr<Node> node);

  std::unique_ptr<Storage> storage_;
  uint64_t version_ = 0;
  int producer_version_;
  mutable std::recursive_mutex mutex_;
};

// `roots` and all that they depend on through data and control edges, each after its inputs. Back
// edges (those that leave a NextIteration) do not count for the order, but their sources are
// included. Takes linear time and no recursion. Throws kInvalidArgument for any other cycle.
std::vector<Node*> topological_order(std::span<Node* const> roots);

}  // namespace brook
