// A model as an op among others.

#include "frontend/model_function.h"

#include <algorithm>
#include <new>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "frontend/file_policy.h"
#include "frontend/model_impl.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/names.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook {
namespace {

constexpr size_t kMostFunctions = 64;

bool is_ref_variable(const Node& node) {
  return node.op() == "VariableV2" || node.op() == "Variable";
}

// Whether the node names something that lives in the session.
bool is_session_object(Node& node) {
  return node.fault() == nullptr && node.num_inputs() == 0 && node.num_outputs() == 1 &&
         node.def().is_stateful && node.op() != "TemporaryVariable" &&
         (node.output(0).dtype() == DType::kResource || node.output(0).is_ref());
}

Tensor handle_of(Model::Impl& model, Node& node) {
  Output handle = node.output(0);
  if (is_ref_variable(node)) {
    handle = handle_for_ref(node);
  } else if (handle.is_ref()) {
    Error error = unimplemented("a model that uses op {} can be run, but not called", node.op());
    node.add_to(error);
    throw error;
  }
  return to_tensor(model.session.run({.fetches = {&handle, 1}}, {})[0]);
}

ModelFunction make_model_function(Model::Impl& model, const ModelCall& call) {
  std::vector<Node*> roots = call.targets;
  for (const Output& fetch : call.fetches) roots.push_back(fetch.node);
  const std::vector<Node*> reached = [&] {
    const std::scoped_lock lock(model.source.graph->mutex());
    return topological_order(roots);
  }();

  ModelFunction made;
  FunctionBody body{.graph = std::make_shared<Graph>()};
  body.graph->set_producer_version(model.source.graph->producer_version());
  NodeCopier copier(*body.graph);
  for (size_t i = 0; i < call.feeds.size(); ++i) {
    const TensorType type = {call.values[i].dtype(), static_type(call.feeds[i]).shape};
    copier.substitute(call.feeds[i], add_parameter(body, type).output(0));
  }
  for (Node* node : reached) {
    const bool is_fed = std::ranges::find(call.feeds, node->output(0)) != call.feeds.end();
    if (!is_session_object(*node) || is_fed) continue;
    const Tensor& handle = made.handles.emplace_back(handle_of(model, *node));
    Output stand_in = add_parameter(body, type_of(handle), "handle").output(0);
    if (is_ref_variable(*node)) {
      stand_in = body.graph
                     ->add({.name = body.graph->names().unique("read"),
                            .op = "ReadVariableOp",
                            .inputs = {stand_in},
                            .attrs = node->attrs().only({"dtype"})})
                     .output(0);
    }
    copier.substitute(node->output(0), stand_in);
    const auto is_trainable = [&](const io::SavedVariable& one) {
      return one.handle == node && one.trainable;
    };
    if (std::ranges::any_of(model.source.saved.variables, is_trainable))
      made.trainable.push_back(handle);
  }
  body.results = copier.copy(call.fetches);
  copier.copy(call.targets);
  for (const Node* target : call.targets)
    body.control_results.push_back(copier.counterpart(target));
  for (const Output& result : body.results) result.node->def();  // Throws a fault.
  made.function = make_function("model", std::move(body));
  refuse_file_ops(made.function, "use run()");
  return made;
}

}  // namespace

ModelFunction function_for(Model::Impl& model, const ModelCall& call) {
  std::string key;
  for (const Output& feed : call.feeds) key += format("<{}:{}", feed.node->id(), feed.index);
  for (const Output& fetch : call.fetches) key += format(">{}:{}", fetch.node->id(), fetch.index);
  for (const Node* target : call.targets) key += format("^{}", target->id());
  const std::scoped_lock lock(model.functions.mutex);
  std::map<std::string, ModelFunction>& made = model.functions.made;
  if (const auto found = made.find(key); found != made.end()) return found->second;
  if (made.size() == kMostFunctions) made.clear();
  return made.emplace(key, make_model_function(model, call)).first->second;
}

Output handle_for_ref(Node& variable) {
  Graph& graph = variable.graph();
  const std::scoped_lock lock(graph.mutex());
  const std::string name = variable.name() + "/as_resource";
  if (Node* found = graph.find(name); found != nullptr && found->op() == "VarHandleOp")
    return found->output(0);
  Attrs attrs = variable.attrs().only({"container", "shared_name", "dtype", "shape"});
  if (attrs["shared_name"].as_string().empty()) attrs.set("shared_name", variable.name());
  return graph.add({.name = graph.names().unique(name), .op = "VarHandleOp", .attrs = attrs})
      .output(0);
}

NamedTensors Model::operator()(const NamedTensors& inputs, const RunOptions& options) const try {
  if (options.timeout.count() > 0 || options.cancel != nullptr) {
    throw unimplemented("a call of a model has no timeout and cannot be cancelled; use run()");
  }
  const MemoryLimit memory(impl_->budget.get());
  const ModelCall call = resolve_call(impl_->source, inputs, options);
  const ModelFunction made = function_for(*impl_, call);
  for (const Tensor& handle : made.trainable) notice_variable(handle);
  std::vector<Tensor> arguments = call.values;
  arguments.insert(arguments.end(), made.handles.begin(), made.handles.end());
  const std::vector<Tensor> outputs = apply_call(made.function, arguments);
  NamedTensors results;
  for (size_t i = 0; i < outputs.size(); ++i) results.emplace(call.result_names[i], outputs[i]);
  return results;
} catch (const std::bad_alloc&) {
  throw current_error();
}

std::vector<Variable> Model::variables() const {
  std::vector<Variable> all;
  for (const io::SavedVariable& saved : impl_->source.saved.variables) {
    if (saved.handle->fault() != nullptr) continue;
    all.push_back(Variable::from_handle(handle_of(*impl_, *saved.handle),
                                        {.name = saved.name, .trainable = saved.trainable}));
  }
  return all;
}

std::vector<Variable> Model::trainable_variables() const {
  std::vector<Variable> all = variables();
  std::erase_if(all, [](const Variable& variable) { return !variable.trainable(); });
  return all;
}

}  // namespace brook
