#include "tensorflow/core/graph/graph.h"

#include <deque>
#include <mutex>

#include "absl/strings/numbers.h"
#include "c_calls.h"

namespace tensorflow {

using namespace compat_detail;

// A Node for each operation, made when it is first asked for.
class Graph::Nodes {
 public:
  // Returns the lock.
  std::unique_lock<std::mutex> Update(const Graph* graph) {
    std::unique_lock lock(mutex);
    while (TF_Operation* oper = TF_GraphNextOperation(graph->graph_, &position_)) {
      by_operation[oper] = &all.emplace_back(const_cast<Graph*>(graph), CountOf(all), oper);
    }
    return lock;
  }

  std::mutex mutex;
  std::deque<Node> all;
  std::unordered_map<const TF_Operation*, Node*> by_operation;

 private:
  size_t position_ = 0;
};

Node::Node(Graph* graph, int id, TF_Operation* oper)
    : graph_(graph),
      id_(id),
      oper_(oper),
      name_(TF_OperationName(oper)),
      type_(TF_OperationOpType(oper)) {}

Status Node::input_node(int i, Node** source) const {
  *source = graph_->NodeOf(TF_OperationInput({oper_, i}).oper);
  return *source != nullptr ? OkStatus()
                            : errors::InvalidArgument("node '", name_, "' has no input ", i);
}

std::vector<Node*> Node::in_nodes() const {
  std::vector<TF_Operation*> controls(TF_OperationNumControlInputs(oper_));
  TF_OperationGetControlInputs(oper_, controls.data(), CountOf(controls));
  std::vector<Node*> sources;
  for (int i = 0; i < num_inputs(); ++i)
    sources.push_back(graph_->NodeOf(TF_OperationInput({oper_, i}).oper));
  for (TF_Operation* control : controls) sources.push_back(graph_->NodeOf(control));
  return sources;
}

const NodeDef& Node::def() const {
  const std::scoped_lock lock(graph_->nodes_->mutex);
  if (def_ != nullptr) return *def_;
  def_ = std::make_unique<NodeDef>();
  Receive(def_.get(), [&](TF_Buffer* out, TF_Status* status) {
    TF_OperationToNodeDef(oper_, out, status);
  }).IgnoreError();
  return *def_;
}

OpRegistry::OpRegistry() {
  const Owned<TF_Buffer> list(TF_GetAllOpList(), TF_DeleteBuffer);
  if (list != nullptr) ops_.ParseFromArray(list->data, static_cast<int>(list->length));
}

OpRegistry* OpRegistry::Global() {
  static OpRegistry registry;
  return &registry;
}

Status OpRegistry::LookUpOpDef(const std::string& name, const OpDef** def) const {
  for (const OpDef& op : ops_.op()) {
    *def = &op;
    if (op.name() == name) return OkStatus();
  }
  *def = nullptr;
  return errors::NotFound("the library has no op '", name, "'");
}

void OpRegistry::Export(bool /*include_internal*/, OpList* ops) const { *ops = ops_; }

Graph::Graph(const OpRegistry* /*registry*/)
    : graph_(TF_NewGraph()), nodes_(std::make_unique<Nodes>()) {}

Graph::~Graph() { TF_DeleteGraph(graph_); }

std::vector<Node*> Graph::nodes() const {
  const auto lock = nodes_->Update(this);
  std::vector<Node*> all;
  for (Node& node : nodes_->all) all.push_back(&node);
  return all;
}

int Graph::num_nodes() const {
  const auto lock = nodes_->Update(this);
  return CountOf(nodes_->all);
}

Node* Graph::FindNodeId(int id) const {
  const auto lock = nodes_->Update(this);
  return id >= 0 && id < CountOf(nodes_->all) ? &nodes_->all[id] : nullptr;
}

Node* Graph::NodeOf(TF_Operation* oper) const {
  const auto lock = nodes_->Update(this);
  const auto found = nodes_->by_operation.find(oper);
  return found == nodes_->by_operation.end() ? nullptr : found->second;
}

Status Graph::UpdateEdge(Node* source, int source_index, Node* node, int index) {
  if (node != nullptr) node->def_.reset();
  return Checked([&](TF_Status* status) {
    TF_UpdateEdge(graph_, {ToC(source), source_index}, {ToC(node), index}, status);
  });
}

void Graph::AddControlEdge(Node* source, Node* node) {
  if (node != nullptr) node->def_.reset();
  TF_AddOperationControlInput(graph_, ToC(node), ToC(source));
}

Status Graph::AddFunctionLibrary(const FunctionDefLibrary& library) {
  GraphDef graph_def;
  *graph_def.mutable_library() = library;
  TF_RETURN_IF_ERROR(Receive(graph_def.mutable_versions(), [&](TF_Buffer* out, TF_Status* status) {
    TF_GraphVersions(graph_, out, status);
  }));
  return Import(graph_def);
}

Status Graph::Export(GraphDef* graph_def) const {
  graph_def->Clear();
  return Receive(graph_def, [&](TF_Buffer* out, TF_Status* status) {
    TF_GraphToGraphDef(graph_, out, status);
  });
}

Status Graph::Import(const GraphDef& graph_def) {
  const Owned<TF_ImportGraphDefOptions> options(TF_NewImportGraphDefOptions(),
                                                TF_DeleteImportGraphDefOptions);
  for (const NodeDef& node : graph_def.node()) {
    for (const std::string& input : node.input()) {
      const auto [name, index] = SplitTensorName(input);
      if (TF_Operation* earlier = TF_GraphOperationByName(graph_, name.c_str())) {
        TF_ImportGraphDefOptionsAddInputMapping(options.get(), name.c_str(), index,
                                                {earlier, index});
      }
    }
  }
  std::string bytes;
  if (!graph_def.SerializeToString(&bytes))
    return errors::ResourceExhausted("the GraphDef is over 2 GB");
  const TF_Buffer buffer = BufferOver(bytes);
  return Checked(
      [&](TF_Status* status) { TF_GraphImportGraphDef(graph_, &buffer, options.get(), status); });
}

std::pair<std::string, int> compat_detail::SplitTensorName(const std::string& name) {
  if (name.starts_with('^')) return {name.substr(1), -1};
  const size_t colon = name.rfind(':');
  int index = 0;
  if (colon == std::string::npos || !absl::SimpleAtoi(name.substr(colon + 1), &index))
    return {name, 0};
  return {name.substr(0, colon), index};
}

void graph::SetDefaultDevice(const std::string& device, GraphDef* graph_def) {
  for (NodeDef& node : *graph_def->mutable_node()) {
    if (node.device().empty()) node.set_device(device);
  }
}

}  // namespace tensorflow
