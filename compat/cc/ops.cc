// Inputs, constants, and the call behind each op class.

#include "tensorflow/cc/framework/ops.h"

#include "c_calls.h"
#include "tensorflow/cc/ops/const_op.h"

namespace tensorflow {

using compat_detail::OpCall;

Output Operation::input(int32_t i) const {
  if (node_ == nullptr) return {};
  const TF_Output source = TF_OperationInput({node_->c_operation(), i});
  return {node_->graph()->NodeOf(source.oper), source.index};
}

Output Operation::output(int32_t i) const { return {node_, i}; }

std::string Output::name() const {
  return node() == nullptr ? "" : absl::StrCat(node()->name(), ":", index_);
}

bool Input::Initializer::Allocate(DataType dtype, const TensorShape& shape, int64_t num_values) {
  if (num_values != shape.num_elements()) {
    status = errors::InvalidArgument(num_values, " values do not fill the shape ", shape);
  } else if (tensor = Tensor(dtype, shape); !tensor.IsInitialized()) {
    status = errors::ResourceExhausted("cannot allocate ", tensor.DeviceSafeDebugString());
  }
  return status.ok();
}

Input::Initializer::Initializer(const std::initializer_list<Initializer>& rows) {
  if (rows.size() == 0) return;
  const Tensor& first = rows.begin()->tensor;
  for (const Initializer& row : rows) {
    status.Update(row.status);
    if (row.tensor.dtype() == first.dtype() && row.tensor.IsSameSize(first) &&
        row.tensor.IsInitialized())
      continue;
    status.Update(errors::InvalidArgument(
        "the items of a list must have one dtype and shape, but got ",
        first.DeviceSafeDebugString(), " and ", row.tensor.DeviceSafeDebugString()));
  }
  TensorShape shape = first.shape();
  shape.InsertDim(0, std::ssize(rows));
  if (!status.ok() || !Allocate(first.dtype(), shape, shape.num_elements())) return;
  int64_t index = 0;
  for (const Initializer& row : rows) {
    Tensor place = tensor.SubSlice(index++);
    if (first.dtype() == DT_STRING) {
      place.flat<tstring>() = row.tensor.flat<tstring>();
    } else {
      std::ranges::copy(row.tensor.tensor_data(), static_cast<char*>(place.data()));
    }
  }
}

TensorProto Input::Initializer::AsTensorProto() const {
  AttrValue value;
  SetAttrValue(tensor, &value);
  return value.tensor();
}

Status CreateOutputWithScope(const std::string& op, absl::Span<const Input> inputs,
                             const Scope& scope, Output* output) {
  OpCall call(scope, op.c_str(), op.c_str());
  for (const Input& input : inputs) call.In(input);
  Operation operation;
  call.Add(&operation).Out(output);
  return scope.status();
}

namespace ops {
namespace {

template <class Value>
Output AddConst(const Scope& scope, const Value& value) {
  Operation operation;
  OpCall(scope, "Const", "Const").Attr("value", value).Attr("dtype", value.dtype()).Add(&operation);
  return operation.output(0);
}

}  // namespace

Output Const(const Scope& scope, const Input::Initializer& value) {
  scope.UpdateStatus(value.status);
  return AddConst(scope, value.tensor);
}

Output ConstFromProto(const Scope& scope, const TensorProto& proto) {
  return AddConst(scope, proto);
}

Output ConstAs(DataType dtype, const Scope& scope, const Input::Initializer& value) {
  scope.UpdateStatus(value.status);
  if (value.tensor.dtype() == dtype) return Const(scope, value);
  if (value.tensor.NumElements() == 0) return Const(scope, Tensor(dtype, value.tensor.shape()));
  Operation cast;
  OpCall(scope, "Cast", "Cast").In(value).Attr("DstT", dtype).Add(&cast);
  return cast.output(0);
}

NodeBuilder::NodeOut AsNodeOut(const Scope& scope, const Input& input) {
  if (!input.value()) return {input.node(), input.index()};
  return Const(scope.NewSubScope("Const"), *input.value()).node();
}

std::vector<NodeBuilder::NodeOut> AsNodeOutList(const Scope& scope, const InputList& inputs) {
  std::vector<NodeBuilder::NodeOut> sources;
  for (const Input& input : inputs) sources.push_back(AsNodeOut(scope, input));
  return sources;
}

}  // namespace ops

namespace compat_detail {

struct OpCall::State {
  const Scope& scope;
  NodeBuilder builder;
  Node* node = nullptr;
  int next_output = 0;
};

OpCall::OpCall(const Scope& scope, const char* op, const char* default_name)
    : state_(new State{scope, {scope.GetUniqueNameForOp(default_name), op}}) {}

OpCall::~OpCall() = default;

OpCall& OpCall::In(const Input& input) {
  state_->builder.Input(ops::AsNodeOut(state_->scope, input));
  return *this;
}

OpCall& OpCall::In(const InputList& inputs) {
  state_->builder.Input(ops::AsNodeOutList(state_->scope, inputs));
  return *this;
}

AttrValue* OpCall::NewAttr(const char* name) { return state_->builder.MutableAttr(name); }

OpCall& OpCall::Add(Operation* operation) {
  const Scope& scope = state_->scope;
  if (!scope.ok()) return *this;
  scope.UpdateBuilder(&state_->builder);
  scope.UpdateStatus(state_->builder.Finalize(scope.graph(), &state_->node));
  *operation = Operation(state_->node);
  return *this;
}

OpCall& OpCall::Out(Output* output) {
  if (state_->node != nullptr) *output = {state_->node, state_->next_output++};
  return *this;
}

OpCall& OpCall::Out(OutputList* outputs, const char* name) {
  if (state_->node == nullptr) return *this;
  int length = 0;
  state_->scope.UpdateStatus(Checked([&](TF_Status* status) {
    length = TF_OperationOutputListLength(ToC(state_->node), name, status);
  }));
  for (int i = 0; i < length; ++i) Out(&outputs->emplace_back());
  return *this;
}

}  // namespace compat_detail
}  // namespace tensorflow
