// Nodes, and the scopes that decide where and under what name they are added.

#include "native/graph.h"

#include "brook/name_scope.h"
#include "brook/trace.h"
#include "brook/variable.h"
#include "graph/function_trace.h"
#include "graph/shape_inference.h"
#include "graph/tensor_impl.h"
#include "native/areas.h"
#include "native/attrs.h"

namespace brook::python {
namespace {

class ControlScope {
 public:
  // No list at all clears the dependencies.
  explicit ControlScope(const std::optional<std::vector<NodeHandle>>& nodes)
      : trace_(Trace::current()) {
    if (trace_ == nullptr) return;
    outer_ = trace_->control_inputs;
    if (!nodes) trace_->control_inputs.clear();
    for (const NodeHandle& handle : nodes.value_or(std::vector<NodeHandle>())) {
      // A function orders its effects by itself, after those of the traces around it.
      if (handle.graph == trace_->graph()) trace_->control_inputs.push_back(handle.node);
    }
  }
  ~ControlScope() {
    if (trace_ != nullptr) trace_->control_inputs = std::move(outer_);
  }
  ControlScope(const ControlScope&) = delete;
  ControlScope& operator=(const ControlScope&) = delete;

 private:
  Trace* trace_;
  std::vector<Node*> outer_;
};

// Gives the node that a function of the API made last the name of that function's scope.
void name_after_scope(const NodeHandle& handle) {
  const Trace* trace = Trace::current();
  if (trace == nullptr || trace->graph() != handle.graph) return;
  const std::string& scope = trace->name_scope;
  if (scope.empty() || !handle.node->name().starts_with(scope)) return;
  const std::scoped_lock lock(handle.graph->mutex());
  std::string name = scope.substr(0, scope.size() - 1);
  if (handle.graph->find(name) == nullptr) handle.graph->rename(*handle.node, std::move(name));
}

nb::object describe(const NodeHandle& handle) {
  nb::list inputs;
  nb::list outputs;
  nb::list controls;
  nb::dict attrs;
  Node& node = *handle.node;
  for (const Output& input : node.inputs()) inputs.append(to_tensor(input));
  for (int i = 0; i < node.num_outputs(); ++i) outputs.append(to_tensor(node.output(i)));
  for (Node* control : node.control_inputs()) controls.append(NodeHandle(*control));
  for (const auto& [name, value] : node.attrs()) attrs[name.c_str()] = from_attr(value);
  return nb::make_tuple(inputs, outputs, controls, attrs);
}

uintptr_t id_of(const Graph& graph) { return reinterpret_cast<uintptr_t>(&graph); }

}  // namespace

nb::object last_operation() {
  static const nb::handle operation = package_object("_operation", "Operation");
  const Trace* trace = Trace::current();
  return trace == nullptr ? nb::none() : operation(NodeHandle(*trace->graph()->nodes().back()));
}

void bind_graph(nb::module_& m) {
  nb::class_<NodeHandle>(m, "Node")
      .def_prop_ro("name", [](const NodeHandle& h) { return h.node->name(); })
      .def_prop_ro("op", [](const NodeHandle& h) { return h.node->op(); })
      .def_prop_ro("device", [](const NodeHandle& h) { return h.node->spec().device; })
      .def_prop_ro("id", [](const NodeHandle& h) { return h.node->id(); })
      .def_prop_ro("graph_id", [](const NodeHandle& h) { return id_of(*h.graph); })
      .def("describe", describe)
      .def("graph_nodes",
           [](const NodeHandle& h) {
             nb::list nodes;
             for (Node* node : h.graph->nodes()) nodes.append(NodeHandle(*node));
             return nodes;
           })
      .def("name_after_scope", name_after_scope)
      .def("find", [](const NodeHandle& h, std::string_view name) {
        Node* found = h.graph->find(name);
        return found == nullptr ? nb::none() : nb::cast(NodeHandle(*found));
      });
  m.def("output_of", [](const Tensor& x) {
    const Output output = output_of(x);
    return std::pair(NodeHandle(*output.node), output.index);
  });
  m.def("refine_shape", [](const Tensor& x, const PartialShape& shape) {
    refine_type(output_of(x), {x.dtype(), shape});
  });

  m.def("last_operation", last_operation);
  m.def("is_tracing", is_tracing);
  m.def("is_tracing_function",
        [] { return dynamic_cast<FunctionTrace*>(Trace::current()) != nullptr; });
  m.def("current_graph_id", [] { return is_tracing() ? id_of(*Trace::current()->graph()) : 0; });
  m.def("current_name_scope", NameScope::current);
  m.def("unique_name", unique_name);
  m.def("name_scope", [](std::string_view name) { return Scope::of<NameScope>(name); });
  m.def("init_scope", [] { return Scope::of<InitScope>(); });
  m.def("eager_scope", [] { return Scope::of<EagerScope>(); });
  m.def(
      "control_scope",
      [](const std::optional<std::vector<NodeHandle>>& nodes) {
        return Scope::of<ControlScope>(nodes);
      },
      nb::arg().none());
}

}  // namespace brook::python
