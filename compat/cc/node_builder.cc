#include "tensorflow/core/graph/node_builder.h"

#include "c_calls.h"

namespace tensorflow {

using namespace compat_detail;

NodeBuilder::NodeBuilder(Text name, Text op, const OpRegistry* /*registry*/) {
  def_.set_name(std::string(name));
  def_.set_op(std::string(op));
}

NodeBuilder::NodeBuilder(const NodeBuilder&) = default;
NodeBuilder::~NodeBuilder() = default;

NodeBuilder& NodeBuilder::Input(NodeOut source) {
  arguments_.push_back({{source}, false});
  return *this;
}

NodeBuilder& NodeBuilder::Input(absl::Span<const NodeOut> sources) {
  arguments_.push_back({{sources.begin(), sources.end()}, true});
  return *this;
}

NodeBuilder& NodeBuilder::ControlInput(Node* source) { return ControlInputs({source}); }

NodeBuilder& NodeBuilder::ControlInputs(absl::Span<Node* const> sources) {
  control_inputs_.insert(control_inputs_.end(), sources.begin(), sources.end());
  return *this;
}

NodeBuilder& NodeBuilder::Device(Text device) {
  def_.set_device(std::string(device));
  return *this;
}

AttrValue* NodeBuilder::MutableAttr(Text name) {
  return &(*def_.mutable_attr())[std::string(name)];
}

StatusOr<Node*> NodeBuilder::Finalize(Graph* graph, bool /*consume*/) const {
  TF_OperationDescription* description =
      TF_NewOperation(graph->c_graph(), def_.op().c_str(), def_.name().c_str());
  TF_SetDevice(description, def_.device().c_str());
  for (const auto& [sources, is_list] : arguments_) {
    std::vector<TF_Output> inputs;
    for (const NodeOut& source : sources) inputs.push_back({ToC(source.node), source.index});
    if (is_list) {
      TF_AddInputList(description, inputs.data(), CountOf(inputs));
    } else {
      TF_AddInput(description, inputs[0]);
    }
  }
  for (const Node* source : control_inputs_) TF_AddControlInput(description, ToC(source));
  TF_Operation* oper = nullptr;
  TF_RETURN_IF_ERROR(Checked([&](TF_Status* status) {
    for (const auto& [name, value] : def_.attr()) {
      const std::string bytes = value.SerializeAsString();
      TF_SetAttrValueProto(description, name.c_str(), bytes.data(), bytes.size(), status);
    }
    oper = TF_FinishOperation(description, status);  // It reports a bad attr too.
  }));
  return graph->NodeOf(oper);
}

Status NodeBuilder::Finalize(Graph* graph, Node** node, bool consume) const {
  const StatusOr<Node*> added = Finalize(graph, consume);
  if (node != nullptr) *node = added.value_or(nullptr);
  return added.status();
}

}  // namespace tensorflow
