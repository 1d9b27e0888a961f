#include "brook/variable.h"

#include <utility>

#include "api/checks.h"
#include "api/distribution.h"
#include "api/variable_log.h"
#include "brook/name_scope.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/functional_ops.h"
#include "graph/graph_trace.h"
#include "graph/node_copier.h"
#include "graph/shape_inference.h"

namespace brook {

struct Variable::State {
  Tensor handle;
  DType dtype;
  PartialShape shape;
  VariableOptions options;
};

struct InitScope::State {
  std::string scope = NameScope::current();
  TraceScope outside{initializing_trace()};
  NameScope same_scope{scope};
};

InitScope::InitScope() : state_(std::make_unique<State>()) {}
InitScope::~InitScope() = default;

namespace {

// The trace that made `tensor`, if that is `trace` or one around it, and builds a function.
const FunctionTrace* function_trace_of(const Tensor& tensor, Trace* trace) {
  while (trace != nullptr && trace->graph() != tensor.impl().graph) trace = trace->outer();
  return dynamic_cast<const FunctionTrace*>(trace);
}

// Computes `tensor` where ops now go, although it may have been made in `inner` or around it.
Tensor lift(const Tensor& tensor, Trace* inner) {
  const FunctionTrace* trace = function_trace_of(tensor, inner);
  if (trace == nullptr) return tensor;
  const Output output = output_of(tensor);
  FunctionBody body{.graph = std::make_shared<Graph>()};
  NodeCopier copier(*body.graph, NodeCopier::Control::kDrop);
  std::vector<Tensor> arguments;
  for (Node* node : data_ancestors(*output.node)) {
    if (node->op() != kParameterOp) continue;
    const Tensor captured = trace->captured_by(*node);
    if (!captured.defined()) {
      throw failed_precondition(
          "a variable's first value must not depend on an argument of the function or loop that is "
          "being traced, as '{}' does; use a static shape, or assign the value afterwards",
          output.to_string());
    }
    arguments.push_back(lift(captured, inner));
    copier.substitute(node->output(0), add_parameter(body, type_of(captured)).output(0));
  }
  body.results = copier.copy({&output, 1});
  return apply_call(make_function("initial_value", std::move(body)), arguments)[0];
}

Tensor add_to_graph(Trace& trace, const VariableOptions& options, DType dtype,
                    const PartialShape& shape) {
  const std::string& name = options.name;
  const std::scoped_lock lock(trace.graph()->mutex());
  Node& node =
      trace.graph()->add({.name = name,
                          .op = options.use_resource ? "VarHandleOp" : "VariableV2",
                          .attrs = {{"shared_name", name}, {"dtype", dtype}, {"shape", shape}}});
  return to_tensor(node.output(0));
}

void apply_change(const Variable& variable, std::string_view resource_op, std::string_view ref_op,
                  const Operands& operands, const Operand& value) {
  Operands inputs = {Operand(variable.unwatched_handle(), value.location())};
  for (const Operand& operand : operands) inputs.push_back(operand);
  inputs.push_back(value);
  if (variable.options().use_resource) {
    apply_op(resource_op, inputs, {{"dtype", variable.dtype()}});
    return;
  }
  if (dynamic_cast<FunctionTrace*>(Trace::current()) != nullptr) {
    throw failed_precondition(
        "the ref variable '{}' cannot be assigned in a function, loop or branch; make it with "
        "use_resource",
        variable.name());
  }
  apply_op(ref_op, inputs);
}

void change(const Variable& variable, std::string_view resource_op, std::string_view ref_op,
            const Operands& operands, const Operand& value) {
  Distribution* const replica = Distribution::replica();
  if (replica == nullptr) return apply_change(variable, resource_op, ref_op, operands, value);
  replica->change(variable, value, operands.size() > 0, [&](const Operand& aggregate) {
    apply_change(variable, resource_op, ref_op, operands, aggregate);
  });
}

Tensor fitted(const std::string& name, const PartialShape& shape, const Tensor& value) {
  if (shape.is_compatible_with(value.static_shape())) return with_shape(value, shape);
  throw invalid_argument("variable '{}' has shape {}, but the value has shape {}", name, shape,
                         value.static_shape());
}

}  // namespace

Variable::Variable() = default;

Variable::Variable(const Operand& initial, const VariableOptions& options) {
  Trace* const inner = Trace::current();
  const InitScope outside;
  Tensor value = lift(initial.tensor(), inner);
  const PartialShape shape = options.shape.value_or(value.static_shape());
  const std::string name = unique_name(options.name);
  value = fitted(name, shape, value);

  Trace* const trace = Trace::current();
  VariableOptions own = options;
  own.name = name;
  own.shape = shape;
  own.use_resource = options.use_resource || dynamic_cast<GraphTrace*>(trace) == nullptr;
  const Tensor handle =
      trace != nullptr
          ? add_to_graph(*trace, own, value.dtype(), shape)
          : to_tensor(Value::handle(DType::kResource,
                                    std::make_shared<VariableCell>(name, value.dtype(), shape)));
  state_ = std::make_shared<State>(State{handle, value.dtype(), shape, own});
  if (inner != trace) VariableLog::note({name, state_});
  if (auto* graph_trace = dynamic_cast<GraphTrace*>(trace)) {
    const std::scoped_lock lock(trace->graph()->mutex());
    const NameScope inside(name + '/');
    Node& initializer = trace->add({.name = "Assign",
                                    .op = own.use_resource ? "AssignVariableOp" : "Assign",
                                    .inputs = {output_of(handle), trace->resolve(value)}});
    graph_trace->target().variables.push_back(*this);
    graph_trace->target().initializers.push_back(&initializer);
  } else {
    assign(Operand(value, initial.location()));
  }
  if (Distribution* const distribution = Distribution::current()) distribution->mirror(*this);
}

Variable Variable::from_handle(const Tensor& handle, const VariableOptions& options) {
  const TensorType type = type_of(handle);
  if (type.dtype != DType::kResource || type.contents.size() != 1) {
    throw invalid_argument("expected the handle of a variable, got a {} tensor that is not one",
                           type.dtype);
  }
  const TensorType& held = type.contents[0];
  Variable variable;
  const PartialShape shape = options.shape.value_or(held.shape);
  VariableOptions own = options;
  own.shape = shape;
  own.use_resource = true;
  variable.state_ = std::make_shared<State>(State{handle, held.dtype, shape, own});
  return variable;
}

const Variable::State& Variable::state() const {
  if (!defined()) throw invalid_argument("the variable is undefined: it was default-constructed");
  return *state_;
}

const std::string& Variable::name() const { return options().name; }
DType Variable::dtype() const { return state().dtype; }
const PartialShape& Variable::shape() const { return state().shape; }
bool Variable::trainable() const { return options().trainable; }
const VariableOptions& Variable::options() const { return state().options; }

const Tensor& Variable::handle() const {
  if (trainable()) notice_variable(state_->handle);
  return state_->handle;
}

const Tensor& Variable::unwatched_handle() const { return state().handle; }

Tensor Variable::read(std::source_location location) const {
  const Operand source(handle(), location);
  const Tensor value = options().use_resource ? op("ReadVariableOp", {source}, {{"dtype", dtype()}})
                                              : op("Identity", {source});
  const std::string& device = options().caching_device;
  Trace* const trace = Trace::current();
  if (trace == nullptr || device.empty()) return value;
  return add_identity(*trace, Operand(value, location), "cached", device);
}

Tensor Variable::gather(const Operand& indices) const {
  const Operand source(handle(), indices.location());
  return options().use_resource ? op("ResourceGather", {source, indices}, {{"dtype", dtype()}})
                                : op("GatherV2", {source, indices, 0});
}

void Variable::assign(const Operand& value) const {
  const Operand whole(fitted(name(), shape(), value.tensor(dtype())), value.location());
  change(*this, "AssignVariableOp", "Assign", {}, whole);
}

void Variable::assign_add(const Operand& delta) const {
  change(*this, "AssignAddVariableOp", "AssignAdd", {}, delta);
}

void Variable::assign_sub(const Operand& delta) const {
  change(*this, "AssignSubVariableOp", "AssignSub", {}, delta);
}

void Variable::scatter_update(const Operand& indices, const Operand& rows) const {
  change(*this, "ResourceScatterUpdate", "ScatterUpdate", {indices}, rows);
}

void Variable::scatter_add(const Operand& indices, const Operand& rows) const {
  change(*this, "ResourceScatterAdd", "ScatterAdd", {indices}, rows);
}

void Variable::scatter_sub(const Operand& indices, const Operand& rows) const {
  change(*this, "ResourceScatterSub", "ScatterSub", {indices}, rows);
}

bool Variable::operator==(const Variable& other) const {
  if (!defined() || !other.defined()) return defined() == other.defined();
  return TensorKey(state_->handle) == TensorKey(other.state_->handle);
}

}  // namespace brook
