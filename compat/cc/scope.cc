#include "tensorflow/cc/framework/scope.h"

namespace tensorflow {

struct Scope::Shared {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  Status status;
};

Scope::Scope()
    : shared_(std::make_shared<Shared>()),
      last_suffixes_(std::make_shared<std::unordered_map<std::string, int>>()) {}
Scope::Scope(const Scope& other) = default;
Scope& Scope::operator=(const Scope& other) = default;
Scope::~Scope() = default;

Scope Scope::NewRootScope() { return {}; }

// With the prefix. It also steps over nodes that were added some other way, as gradients are.
std::string Scope::TakeName(const std::string& wanted) const {
  std::string name = wanted;
  while (!last_suffixes_->try_emplace(name, 0).second ||
         TF_GraphOperationByName(graph()->c_graph(), (prefix_ + name).c_str()) != nullptr) {
    name = absl::StrCat(wanted, "_", ++(*last_suffixes_)[wanted]);
  }
  return prefix_ + name;
}

std::string Scope::GetUniqueNameForOp(const std::string& default_name) const {
  return op_name_is_final_ ? op_name_ : TakeName(op_name_.empty() ? default_name : op_name_);
}

Scope Scope::NewSubScope(const std::string& name) const {
  Scope child = WithOpNameText("");
  if (name.empty()) return child;
  child.prefix_ = TakeName(name) + '/';
  child.last_suffixes_ = std::make_shared<std::unordered_map<std::string, int>>();
  return child;
}

Scope Scope::WithOpNameText(std::string name) const {
  Scope child = *this;
  child.op_name_ = std::move(name);
  child.op_name_is_final_ = false;
  return child;
}

CompositeOpScopes Scope::GetCompositeOpScopes(const std::string& name) const {
  if (op_name_.empty() && name.empty()) {
    UpdateStatus(errors::InvalidArgument("a composite op needs a name"));
    return {*this, *this};
  }
  const std::string whole = GetUniqueNameForOp(name);
  Scope child = WithOpNameText("");
  child.prefix_ = whole + '/';
  child.last_suffixes_ = std::make_shared<std::unordered_map<std::string, int>>();
  Scope last = child.WithOpNameText(whole);
  last.op_name_is_final_ = true;
  return {child, last};
}

Scope Scope::WithControlDependencies(absl::Span<const Operation> dependencies) const {
  Scope child = *this;
  child.control_deps_.insert(child.control_deps_.end(), dependencies.begin(), dependencies.end());
  return child;
}

Scope Scope::WithControlDependencies(const Output& dependency) const {
  return WithControlDependencies(std::vector<Operation>{dependency.op()});
}

Scope Scope::WithNoControlDependencies() const {
  Scope child = *this;
  child.control_deps_.clear();
  return child;
}

Scope Scope::WithDevice(const std::string& device) const {
  Scope child = *this;
  child.device_ = device;
  return child;
}

Scope Scope::ColocateWith(const Operation& op) const {
  Scope child = *this;
  if (op.node() == nullptr) return child;
  std::vector<std::string> groups;
  if (!GetNodeAttr(op.node()->attrs(), "_class", &groups).ok())
    groups = {"loc:@" + op.node()->name()};
  child.colocation_.insert(groups.begin(), groups.end());
  return child;
}

Scope Scope::ClearColocation() const {
  Scope child = *this;
  child.colocation_.clear();
  return child;
}

Scope Scope::WithKernelLabel(const std::string& label) const {
  Scope child = *this;
  child.kernel_label_ = label;
  return child;
}

Scope Scope::ExitOnError() const {
  Scope child = *this;
  child.exits_on_error_ = true;
  return child;
}

bool Scope::ok() const { return shared_->status.ok(); }

Status Scope::status() const { return shared_->status; }

void Scope::UpdateStatus(const Status& status) const {
  shared_->status.Update(status);
  if (exits_on_error_) TF_CHECK_OK(shared_->status);
}

std::shared_ptr<Graph> Scope::graph_as_shared_ptr() const { return shared_->graph; }

Status Scope::ToGraphDef(GraphDef* graph_def, bool /*include_debug_info*/) const {
  return ok() ? graph()->Export(graph_def) : status();
}

Status Scope::ToGraph(Graph* graph, GraphConstructorOptions /*options*/) const {
  GraphDef graph_def;
  TF_RETURN_IF_ERROR(ToGraphDef(&graph_def));
  return graph->Import(graph_def);
}

void Scope::UpdateBuilder(NodeBuilder* builder) const {
  for (const Operation& dependency : control_deps_) builder->ControlInput(dependency.node());
  if (!device_.empty()) builder->Device(device_);
  if (!kernel_label_.empty()) builder->Attr("_kernel", kernel_label_);
  if (!colocation_.empty())
    builder->Attr("_class", std::vector<std::string>(colocation_.begin(), colocation_.end()));
}

}  // namespace tensorflow
