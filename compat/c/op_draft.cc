#include "op_draft.h"

#include "core/print.h"
#include "graph/apply.h"

namespace brook::c_api {

// The library's own ops trust whoever adds them, so a caller cannot name one.
OpDraft::OpDraft(std::string type, FunctionPtr function)
    : type_(std::move(type)),
      function_(std::move(function)),
      def_(type_.starts_with('_') ? nullptr : op_registry().find(type_)) {}

void OpDraft::attempt(TF_Status* status, FunctionRef<void()> step) noexcept {
  guarded(status, [&] {
    try {
      step();
    } catch (...) {
      if (!fault_) fault_ = current_error();
      throw;
    }
  });
}

void OpDraft::set(const char* name, FunctionRef<AttrValue()> make, TF_Status* status) noexcept {
  attempt(status, [&] {
    try {
      attrs_.set(name, make());
    } catch (Error& error) {
      error.add_context(format("in attr '{}'", printable(name)));
      throw;
    }
  });
}

void OpDraft::note_input_list(std::span<const ArgType> types) {
  const size_t index = num_arguments_++;
  if (def_ == nullptr || index >= def_->inputs.size()) return;
  const ArgDef& arg = def_->inputs[index];
  if (!arg.number_attr.empty()) list_attrs_.set(arg.number_attr, std::ssize(types));
  if (arg.type_list_attr.empty()) return;
  std::vector<DType> dtypes;
  for (const ArgType& type : types) dtypes.push_back(type.dtype);
  list_attrs_.set(arg.type_list_attr, std::move(dtypes));
}

void OpDraft::forget_inputs() {
  num_arguments_ = 0;
  list_attrs_ = {};
}

BoundOp OpDraft::bind(std::span<const ArgType> inputs) const {
  if (fault_) throw Error(*fault_);
  if (def_ == nullptr && function_ == nullptr) {
    throw not_found("the library has no op '{}', and no function has that name", printable(type_));
  }
  BoundOp op = {def_ != nullptr ? *def_ : op_registry().at("StatefulPartitionedCall"), attrs_};
  if (def_ == nullptr) {
    op.attrs.set("f", function_);
    op.attrs.set("Tin", function_->parameter_dtypes());
    op.attrs.set("Tout", function_->result_dtypes());
  }
  for (const auto& [name, value] : list_attrs_) {
    if (op.attrs.find(name) == nullptr) op.attrs.set(name, value);
  }
  SmallVector<DType, 8> dtypes;
  for (const ArgType& input : inputs) dtypes.push_back(input.dtype);
  infer_attrs(op.def, dtypes, op.attrs);
  complete_attrs(op.def, op.attrs);
  check_inputs(op.def, op.attrs, inputs);
  return op;
}

DType to_dtype(TF_DataType dtype) {
  if (dtype_size(static_cast<DType>(dtype)) == 0) {
    throw unimplemented("the library has no tensors of TF_DataType {}", static_cast<int>(dtype));
  }
  return static_cast<DType>(dtype);
}

AttrValue string_list(const void* const* values, const size_t* lengths, int count) {
  std::vector<std::string> strings;
  for (const void* value : items(values, count)) strings.emplace_back(bytes_at(value, *lengths++));
  return strings;
}

AttrValue type_list(const TF_DataType* values, int count) {
  std::vector<DType> dtypes;
  for (const TF_DataType value : items(values, count)) dtypes.push_back(to_dtype(value));
  return dtypes;
}

AttrValue shape_list(const int64_t* const* dims, const int* num_dims, int count) {
  std::vector<PartialShape> shapes;
  for (const int rank : items(num_dims, count)) shapes.push_back(to_shape(*dims++, rank));
  return shapes;
}

Tensor tensor_copy(const TF_Tensor* tensor) {
  Value value = to_value(tensor);
  value.make_unique();
  return to_tensor(std::move(value));
}

}  // namespace brook::c_api
