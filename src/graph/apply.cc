#include "graph/apply.h"

#include <algorithm>

#include "core/errors.h"
#include "graph/evaluator.h"
#include "graph/recorder.h"
#include "graph/signature.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"

namespace brook {
namespace {

// The dtype for a type attr that only literals give: the widest that they have by themselves,
// unless the op does not allow it.
DType dtype_for_literals(const AttrDef& attr, DType own) {
  const std::vector<DType>& allowed = attr.allowed_types;
  if (allowed.empty() || std::ranges::find(allowed, own) != allowed.end()) return own;
  if (attr.default_value) return attr.default_value->as_type();
  for (const DType usual : {DType::kInt64, DType::kFloat32}) {
    if (std::ranges::find(allowed, usual) != allowed.end()) return usual;
  }
  return own;
}

void infer_from_literals(const OpDef& def, const Operands& operands, Attrs& attrs) {
  Attrs found;
  int next = 0;
  for (const ArgDef& arg : def.inputs) {
    const int first = next;
    next = std::min(next + arg_length(arg, attrs), operands.size());
    if (!arg.type_list_attr.empty()) {
      std::vector<DType> dtypes = attrs[arg.type_list_attr].as_types();
      for (int i = first; i < next; ++i) {
        if (dtypes[i - first] == DType::kInvalid) dtypes[i - first] = operands[i].tensor().dtype();
      }
      attrs.set(arg.type_list_attr, std::move(dtypes));
    }
    if (arg.type_attr.empty() || attrs.find(arg.type_attr) != nullptr) continue;
    for (int i = first; i < next; ++i) {
      const DType own = operands[i].tensor().dtype();
      const AttrValue* so_far = found.find(arg.type_attr);
      if (so_far == nullptr || is_floating(own) ||
          (own == DType::kInt64 && !is_floating(so_far->as_type()))) {
        found.set(arg.type_attr, own);
      }
    }
  }
  for (const auto& [name, own] : found)
    attrs.set(name, dtype_for_literals(*def.find_attr(name), own.as_type()));
}

// Completes `attrs`, and returns the inputs with each literal in the dtype that the op needs.
std::vector<Tensor> bind(const OpDef& def, const Operands& operands, Attrs& attrs) {
  SmallVector<DType, 8> dtypes;
  for (const Operand& operand : operands) {
    dtypes.push_back(operand.is_literal() ? DType::kInvalid : operand.tensor().dtype());
  }
  infer_attrs(def, dtypes, attrs);
  if (std::ranges::any_of(operands, &Operand::is_literal))
    infer_from_literals(def, operands, attrs);
  complete_attrs(def, attrs);

  const ArgTypes wanted = arg_types(def.inputs, attrs);
  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  ArgTypes given;
  for (int i = 0; i < operands.size(); ++i) {
    const Tensor& input = inputs.emplace_back(
        operands[i].tensor(i < wanted.size() ? wanted[i].dtype : DType::kInvalid));
    given.push_back({input.dtype(), input.is_symbolic() && output_of(input).is_ref()});
  }
  check_inputs(def, attrs, given);
  return inputs;
}

std::vector<Tensor> run_now(const OpDef& def, const Attrs& attrs, std::span<const Tensor> inputs) {
  std::vector<Value> values;
  values.reserve(inputs.size());
  for (const Tensor& input : inputs) values.push_back(value_of(input));
  values = evaluate(def, attrs, std::move(values));
  std::vector<Tensor> outputs;
  outputs.reserve(values.size());
  for (Value& value : values) outputs.push_back(to_tensor(std::move(value)));
  return outputs;
}

std::vector<Tensor> add_node(Trace& trace, NodeSpec spec, std::span<const Tensor> inputs) {
  for (const Tensor& input : inputs) spec.inputs.push_back(trace.resolve(input));
  Node& node = trace.add(std::move(spec));
  std::vector<Tensor> outputs;
  for (int i = 0; i < node.num_outputs(); ++i) outputs.push_back(to_tensor(node.output(i)));
  return outputs;
}

}  // namespace

std::vector<Tensor> apply_op(std::string_view op, const Operands& inputs, const Attrs& attrs) {
  const OpDef& def = op_registry().at(op);
  const std::source_location location =
      inputs.size() > 0 ? inputs[0].location() : std::source_location();
  Trace* const trace = Trace::current();
  Attrs complete = attrs;
  std::vector<Tensor> tensors;
  std::vector<Tensor> outputs;
  try {
    tensors = bind(def, inputs, complete);
    if (trace == nullptr) outputs = run_now(def, complete, tensors);
  } catch (...) {
    Error error = current_error();
    error.add_node("", op, location);
    throw error;
  }
  if (trace != nullptr)
    outputs = add_node(*trace, {.op = def.name, .attrs = complete, .location = location}, tensors);
  for (Recorder* recorder : active_recorders()) recorder->record(def, complete, tensors, outputs);
  return outputs;
}

Tensor op(std::string_view op, const Operands& inputs, const Attrs& attrs) {
  std::vector<Tensor> outputs = apply_op(op, inputs, attrs);
  return outputs.empty() ? Tensor() : std::move(outputs[0]);
}

std::vector<Tensor> raw_op(std::string_view name, const Operands& inputs, const Attrs& attrs) {
  return apply_op(name, inputs, attrs);
}

}  // namespace brook
