#include "core/parallel.h"
#include "core/print.h"
#include "eager.h"
#include "graph/evaluator.h"
#include "op_draft.h"

using namespace brook;
using namespace brook::c_api;

struct TFE_Op {
  BoundOp bind() const { return draft.bind(types(0)); }

  // Of the inputs from `first` on.
  ArgTypes types(size_t first) const {
    ArgTypes all;
    for (size_t i = first; i < inputs.size(); ++i) all.push_back({inputs[i].dtype()});
    return all;
  }

  FunctionPtr function(std::string_view name) const {
    if (FunctionPtr found = context->find_function(name)) return found;
    throw not_found("the context has no function '{}'", printable(name));
  }

  TFE_Context* context;
  OpDraft draft;
  std::vector<Value> inputs = {};
  std::string device = {};
};

namespace {

std::vector<Value> execute(const TFE_Op& op, int room) {
  try {
    const BoundOp bound = op.bind();
    if (const int count = arg_types(bound.def.outputs, bound.attrs).size(); count > room) {
      throw invalid_argument("the op has {} results, but there is room for {}", count, room);
    }
    const ThreadLimit threads(op.context->threads);
    return evaluate(bound.def, bound.attrs, op.inputs);
  } catch (Error& error) {
    error.add_node("", op.draft.type(), {});
    throw;
  }
}

int length_of(const TFE_Op& op, std::vector<ArgDef> OpDef::* args, const char* name,
              TF_Status* status) {
  int length = -1;
  guarded(status, [&] {
    const BoundOp bound = op.bind();
    length = argument_length(bound.def.*args, name, bound.attrs);
  });
  return length;
}

}  // namespace

TFE_Op* TFE_NewOp(TFE_Context* context, const char* op_or_function, TF_Status* status) {
  return guarded(status, [&] {
    FunctionPtr function = context->find_function(op_or_function);
    if (function == nullptr) op_registry().at(op_or_function);
    return new TFE_Op{context, {op_or_function, std::move(function)}};
  });
}

void TFE_DeleteOp(TFE_Op* op) { delete op; }

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) {
  return guarded(status, [&] { return op->draft.type().c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) {
  return guarded(status, [&] { return op->context; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) {
  guarded(status, [&] { op->device = device == nullptr ? "" : device; });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) {
  return guarded(status, [&] { return op->device.c_str(); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) {
  op->draft.attempt(status, [&] {
    op->inputs.push_back(value_in(input));
    op->draft.note_input();
  });
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) {
  op->draft.attempt(status, [&] {
    const size_t first = op->inputs.size();
    for (const TFE_TensorHandle* input : items(inputs, count))
      op->inputs.push_back(value_in(input));
    op->draft.note_input_list(op->types(first));
  });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) {
  return guarded(status, [&] { return static_cast<int>(op->inputs.size()); });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return length_of(*op, &OpDef::inputs, argument, status);
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* argument, TF_Status* status) {
  return length_of(*op, &OpDef::outputs, argument, status);
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list,
                              TF_Status* status) {
  return TFE_OpNameGetAttrType(op->context, op->draft.type().c_str(), name, is_list, status);
}

TF_AttrType TFE_OpNameGetAttrType(TFE_Context* /*context*/, const char* op_type, const char* name,
                                  unsigned char* is_list, TF_Status* status) {
  return guarded(status, [&] {
    const AttrDef* attr = op_registry().at(op_type).find_attr(name);
    if (attr == nullptr) throw invalid_argument("op {} has no attr '{}'", op_type, printable(name));
    *is_list = attr->is_list;
    return to_c(attr->kind);
  });
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* value, size_t length) {
  op->draft.set(name, [&] { return std::string(bytes_at(value, length)); });
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* values,
                             const size_t* lengths, int count) {
  op->draft.set(name, [&] { return string_list(values, lengths, count); });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) {
  op->draft.set(name, [&] { return value; });
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) {
  op->draft.set(name, [&] { return number_list<int64_t>(values, count); });
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) {
  op->draft.set(name, [&] { return double{value}; });
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) {
  op->draft.set(name, [&] { return number_list<float>(values, count); });
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) {
  op->draft.set(name, [&] { return value != 0; });
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) {
  op->draft.set(name, [&] { return number_list<bool>(values, count); });
}

void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) {
  op->draft.set(name, [&] { return to_dtype(value); });
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) {
  op->draft.set(name, [&] { return type_list(values, count); });
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int num_dims,
                        TF_Status* status) {
  op->draft.set(name, [&] { return to_shape(dims, num_dims); }, status);
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* num_dims,
                            int count, TF_Status* status) {
  op->draft.set(name, [&] { return shape_list(dims, num_dims, count); }, status);
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) {
  op->draft.set(name, [&] { return tensor_copy(value); }, status);
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function, size_t length) {
  op->draft.set(name, [&] { return op->function({function, length}); });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* function) {
  op->draft.set(name, [&] { return op->function(function->draft.type()); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** functions, int count) {
  op->draft.set(name, [&] {
    std::vector<FunctionPtr> found;
    for (const TFE_Op* item : items(functions, count))
      found.push_back(op->function(item->draft.type()));
    return found;
  });
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
  guarded(status, [&] {
    std::vector<Value> values = execute(*op, *count);
    for (*count = 0; *count < std::ssize(values); ++*count) {
      results[*count] = new TFE_TensorHandle{std::move(values[*count])};
    }
    op->inputs.clear();
    op->draft.forget_inputs();
  });
}
