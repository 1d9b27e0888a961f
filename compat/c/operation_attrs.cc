// Reading an operation's attrs.

#include <algorithm>

#include "core/print.h"
#include "graph/apply.h"
#include "handles.h"

namespace brook::c_api {

TF_AttrType to_c(AttrValue::Kind kind) {
  // In the order of AttrValue::Kind.
  constexpr TF_AttrType kTypes[] = {TF_ATTR_INT,  TF_ATTR_FLOAT, TF_ATTR_BOOL,   TF_ATTR_STRING,
                                    TF_ATTR_TYPE, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_FUNC};
  return kTypes[static_cast<int>(kind)];
}

}  // namespace brook::c_api

using namespace brook;
using namespace brook::c_api;

namespace {

const AttrValue& attr_of(TF_Operation* oper, const char* name) {
  const Node& node = *to_node(oper);
  if (const AttrValue* value = node.attrs().find(name)) return *value;
  throw invalid_argument("node '{}' has no attr '{}'", printable(node.name()), printable(name));
}

const Attrs::Entry* entry_at(TF_Operation* oper, int index) {
  const bool exists = index >= 0 && index < TF_OperationGetNumAttrs(oper);
  return exists ? to_node(oper)->attrs().begin() + index : nullptr;
}

template <class Values, class Item, class Convert>
void copy_out(const Values& values, Item* out, int64_t room, Convert convert) {
  for (int64_t i = 0; i < std::min<int64_t>(room, std::ssize(values)); ++i)
    out[i] = convert(values[i]);
}

template <class Values, class Item>
void copy_out(const Values& values, Item* out, int64_t room) {
  copy_out(values, out, room, [](auto value) { return static_cast<Item>(value); });
}

// Copies `values` to the front of `storage`, which then starts after them.
template <class Values, class Item>
Item* store(const Values& values, std::span<Item>& storage) {
  const size_t size = values.size();
  if (size > storage.size()) throw invalid_argument("the storage is too small for the list");
  std::ranges::copy(values, storage.begin());
  return std::exchange(storage, storage.subspan(size)).data();
}

int64_t total_size(const AttrValue& value, TF_AttrType type) {
  int64_t total = 0;
  if (type == TF_ATTR_STRING) {
    if (!value.is_list()) return std::ssize(value.as_string());
    for (const std::string& text : value.as_strings()) total += std::ssize(text);
  } else if (type == TF_ATTR_SHAPE) {
    if (!value.is_list()) return value.as_shape().rank();
    for (const PartialShape& shape : value.as_shapes()) total += shape.dims().rank();
  } else {
    return -1;
  }
  return total;
}

TF_Tensor* tensor_for(const Tensor& tensor) { return new_tensor(value_of(tensor)); }

}  // namespace

int TF_OperationGetNumAttrs(TF_Operation* oper) {
  return static_cast<int>(std::ranges::distance(to_node(oper)->attrs()));
}

int TF_OperationGetAttrNameLength(TF_Operation* oper, int index) {
  const Attrs::Entry* entry = entry_at(oper, index);
  return entry == nullptr ? -1 : static_cast<int>(entry->name.size());
}

void TF_OperationGetAttrName(TF_Operation* oper, int index, char* name, TF_Status* status) {
  guarded(status, [&] {
    const Attrs::Entry* entry = entry_at(oper, index);
    if (entry == nullptr) throw out_of_range("the node has no attr number {}", index);
    std::ranges::copy(entry->name, name);
  });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* oper, const char* name,
                                            TF_Status* status) {
  return guarded(status, [&] {
    const AttrValue& value = attr_of(oper, name);
    // Only the op's definition tells the kind of an empty list.
    const Node& node = *to_node(oper);
    const AttrDef* declared = node.fault() == nullptr ? node.def().find_attr(name) : nullptr;
    const TF_AttrType type = to_c(declared != nullptr ? declared->kind : value.kind());
    return TF_AttrMetadata{value.is_list(), value.is_list() ? value.size() : -1, type,
                           total_size(value, type)};
  });
}

void TF_OperationGetAttrString(TF_Operation* oper, const char* name, void* value, size_t room,
                               TF_Status* status) {
  guarded(status, [&] { attr_of(oper, name).as_string().copy(static_cast<char*>(value), room); });
}

void TF_OperationGetAttrStringList(TF_Operation* oper, const char* name, void** values,
                                   size_t* lengths, int room, void* storage, size_t storage_size,
                                   TF_Status* status) {
  guarded(status, [&] {
    const std::vector<std::string>& strings = attr_of(oper, name).as_strings();
    std::span<char> rest(static_cast<char*>(storage), storage_size);
    copy_out(strings, lengths, room, [](const std::string& text) { return text.size(); });
    copy_out(strings, values, room, [&](const std::string& text) { return store(text, rest); });
  });
}

void TF_OperationGetAttrInt(TF_Operation* oper, const char* name, int64_t* value,
                            TF_Status* status) {
  guarded(status, [&] { *value = attr_of(oper, name).as_int(); });
}

void TF_OperationGetAttrIntList(TF_Operation* oper, const char* name, int64_t* values, int room,
                                TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_ints(), values, room); });
}

void TF_OperationGetAttrFloat(TF_Operation* oper, const char* name, float* value,
                              TF_Status* status) {
  guarded(status, [&] { *value = attr_of(oper, name).as_float(); });
}

void TF_OperationGetAttrFloatList(TF_Operation* oper, const char* name, float* values, int room,
                                  TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_floats(), values, room); });
}

void TF_OperationGetAttrBool(TF_Operation* oper, const char* name, unsigned char* value,
                             TF_Status* status) {
  guarded(status, [&] { *value = attr_of(oper, name).as_bool(); });
}

void TF_OperationGetAttrBoolList(TF_Operation* oper, const char* name, unsigned char* values,
                                 int room, TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_bools(), values, room); });
}

void TF_OperationGetAttrType(TF_Operation* oper, const char* name, TF_DataType* value,
                             TF_Status* status) {
  guarded(status, [&] { *value = static_cast<TF_DataType>(attr_of(oper, name).as_type()); });
}

void TF_OperationGetAttrTypeList(TF_Operation* oper, const char* name, TF_DataType* values,
                                 int room, TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_types(), values, room); });
}

void TF_OperationGetAttrShape(TF_Operation* oper, const char* name, int64_t* dims, int room,
                              TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_shape().dims(), dims, room); });
}

void TF_OperationGetAttrShapeList(TF_Operation* oper, const char* name, int64_t** dims,
                                  int* num_dims, int room, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  guarded(status, [&] {
    const std::vector<PartialShape>& shapes = attr_of(oper, name).as_shapes();
    std::span<int64_t> rest = items(storage, storage_size);
    copy_out(shapes, num_dims, room, [](const PartialShape& shape) { return shape.rank(); });
    copy_out(shapes, dims, room,
             [&](const PartialShape& shape) { return store(shape.dims(), rest); });
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                         TF_Status* status) {
  guarded(status,
          [&] { fill_buffer(*value, io::export_shape_proto(attr_of(oper, name).as_shape())); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* oper, const char* name,
                                             TF_Buffer** values, int room, TF_Status* status) {
  guarded(status, [&] {
    copy_out(attr_of(oper, name).as_shapes(), values, room,
             [](const PartialShape& shape) { return new_buffer(io::export_shape_proto(shape)); });
  });
}

void TF_OperationGetAttrTensor(TF_Operation* oper, const char* name, TF_Tensor** value,
                               TF_Status* status) {
  *value = guarded(status, [&] { return tensor_for(attr_of(oper, name).as_tensor()); });
}

void TF_OperationGetAttrTensorList(TF_Operation* oper, const char* name, TF_Tensor** values,
                                   int room, TF_Status* status) {
  guarded(status, [&] { copy_out(attr_of(oper, name).as_tensors(), values, room, tensor_for); });
}

void TF_OperationGetAttrValueProto(TF_Operation* oper, const char* name, TF_Buffer* value,
                                   TF_Status* status) {
  guarded(status, [&] { fill_buffer(*value, io::export_attr_value(attr_of(oper, name))); });
}
