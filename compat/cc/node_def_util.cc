#include "tensorflow/core/framework/node_def_util.h"

namespace tensorflow {

void SetAttrValue(const AttrValue& value, AttrValue* out) { *out = value; }
void SetAttrValue(compat_detail::Text value, AttrValue* out) { out->set_s(std::string(value)); }
void SetAttrValue(const char* value, AttrValue* out) { out->set_s(value); }
void SetAttrValue(int32_t value, AttrValue* out) { out->set_i(value); }
void SetAttrValue(int64_t value, AttrValue* out) { out->set_i(value); }
void SetAttrValue(double value, AttrValue* out) { out->set_f(static_cast<float>(value)); }
void SetAttrValue(bool value, AttrValue* out) { out->set_b(value); }
void SetAttrValue(DataType value, AttrValue* out) { out->set_type(value); }
void SetAttrValue(const TensorShapeBase& value, AttrValue* out) {
  value.AsProto(out->mutable_shape());
}
void SetAttrValue(const TensorShapeProto& value, AttrValue* out) { *out->mutable_shape() = value; }
void SetAttrValue(const TensorProto& value, AttrValue* out) { *out->mutable_tensor() = value; }
void SetAttrValue(const NameAttrList& value, AttrValue* out) { *out->mutable_func() = value; }

void SetAttrValue(const Tensor& value, AttrValue* out) {
  if (value.NumElements() > 1) return value.AsProtoTensorContent(out->mutable_tensor());
  value.AsProtoField(out->mutable_tensor());
}

const AttrValue* AttrSlice::Find(compat_detail::Text name) const {
  const auto found = node_.attr().find(std::string(name));
  return found == node_.attr().end() ? nullptr : &found->second;
}

namespace compat_detail {

void AppendToList(const AttrValue& item, AttrValue* list) {
  AttrValue::ListValue& items = *list->mutable_list();
  if (item.has_s()) items.add_s(item.s());
  if (item.has_i()) items.add_i(item.i());
  if (item.has_f()) items.add_f(item.f());
  if (item.has_b()) items.add_b(item.b());
  if (item.has_type()) items.add_type(item.type());
  if (item.has_shape()) *items.add_shape() = item.shape();
  if (item.has_tensor()) *items.add_tensor() = item.tensor();
  if (item.has_func()) *items.add_func() = item.func();
}

std::vector<AttrValue> ItemsOfList(const AttrValue& list) {
  std::vector<AttrValue> items;
  const auto add = [&](const auto& values) {
    for (const auto& value : values) SetAttrValue(value, &items.emplace_back());
  };
  add(list.list().s());
  add(list.list().i());
  add(list.list().f());
  add(list.list().b());
  add(list.list().shape());
  add(list.list().tensor());
  for (const int dtype : list.list().type())
    items.emplace_back().set_type(static_cast<DataType>(dtype));
  return items;
}

namespace {

template <class T>
bool SetIf(bool has_value, const T& value, T* out) {
  if (has_value) *out = value;
  return has_value;
}

}  // namespace

bool ReadAttr(const AttrValue& value, std::string* out) {
  return SetIf(value.has_s(), value.s(), out);
}
bool ReadAttr(const AttrValue& value, int64_t* out) { return SetIf(value.has_i(), value.i(), out); }
bool ReadAttr(const AttrValue& value, float* out) { return SetIf(value.has_f(), value.f(), out); }
bool ReadAttr(const AttrValue& value, bool* out) { return SetIf(value.has_b(), value.b(), out); }
bool ReadAttr(const AttrValue& value, DataType* out) {
  return SetIf(value.has_type(), value.type(), out);
}
bool ReadAttr(const AttrValue& value, Tensor* out) {
  return value.has_tensor() && out->FromProto(value.tensor());
}

bool ReadAttr(const AttrValue& value, int32_t* out) {
  return SetIf(value.has_i() && std::in_range<int32_t>(value.i()), static_cast<int32_t>(value.i()),
               out);
}

bool ReadAttr(const AttrValue& value, TensorShape* out) {
  return value.has_shape() && TensorShape::BuildTensorShape(value.shape(), out).ok();
}

bool ReadAttr(const AttrValue& value, PartialTensorShape* out) {
  return SetIf(value.has_shape(), PartialTensorShape(value.shape()), out);
}

}  // namespace compat_detail
}  // namespace tensorflow
