#pragma once

// Writing and reading attrs.

#include "tensorflow/core/framework/tensor.h"

namespace tensorflow {

void SetAttrValue(const AttrValue& value, AttrValue* out);
void SetAttrValue(compat_detail::Text value, AttrValue* out);
void SetAttrValue(const char* value, AttrValue* out);
void SetAttrValue(int32_t value, AttrValue* out);
void SetAttrValue(int64_t value, AttrValue* out);
void SetAttrValue(double value, AttrValue* out);
void SetAttrValue(bool value, AttrValue* out);
void SetAttrValue(DataType value, AttrValue* out);
void SetAttrValue(const TensorShapeBase& value, AttrValue* out);
void SetAttrValue(const TensorShapeProto& value, AttrValue* out);
void SetAttrValue(const Tensor& value, AttrValue* out);
void SetAttrValue(const TensorProto& value, AttrValue* out);
void SetAttrValue(const NameAttrList& value, AttrValue* out);

/// The attrs of a node, by value.
class AttrSlice {
 public:
  AttrSlice(const NodeDef& node) : node_(node) {}
  /// Null if there is none.
  const AttrValue* Find(compat_detail::Text name) const;
  const NodeDef& node() const { return node_; }
  auto begin() const { return node_.attr().begin(); }
  auto end() const { return node_.attr().end(); }
  int size() const { return node_.attr_size(); }

 private:
  NodeDef node_;
};

namespace compat_detail {

void AppendToList(const AttrValue& item, AttrValue* list);
std::vector<AttrValue> ItemsOfList(const AttrValue& list);

// Each is false for a value of another kind.
bool ReadAttr(const AttrValue& value, std::string* out);
bool ReadAttr(const AttrValue& value, int32_t* out);
bool ReadAttr(const AttrValue& value, int64_t* out);
bool ReadAttr(const AttrValue& value, float* out);
bool ReadAttr(const AttrValue& value, bool* out);
bool ReadAttr(const AttrValue& value, DataType* out);
bool ReadAttr(const AttrValue& value, TensorShape* out);
bool ReadAttr(const AttrValue& value, PartialTensorShape* out);
bool ReadAttr(const AttrValue& value, Tensor* out);

template <class T>
bool ReadAttr(const AttrValue& value, std::vector<T>* out) {
  for (const AttrValue& item : ItemsOfList(value)) {
    T one = {};
    if (!ReadAttr(item, &one)) return false;
    out->push_back(std::move(one));
  }
  return value.has_list();
}

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;
template <class T>
constexpr bool kIsList<absl::Span<T>> = true;
template <class T>
constexpr bool kIsList<std::initializer_list<T>> = true;

}  // namespace compat_detail

template <class List, class = std::enable_if_t<compat_detail::kIsList<List>>>
void SetAttrValue(const List& values, AttrValue* out) {
  out->mutable_list()->Clear();
  for (const typename List::value_type& value : values) {
    AttrValue item;
    SetAttrValue(value, &item);
    compat_detail::AppendToList(item, out);
  }
}

template <class T>
void AddNodeAttr(compat_detail::Text name, const T& value, NodeDef* node) {
  SetAttrValue(value, &(*node->mutable_attr())[std::string(name)]);
}

inline bool HasNodeAttr(const NodeDef& node, compat_detail::Text name) {
  return node.attr().contains(std::string(name));
}

template <class T>
Status GetNodeAttr(const AttrSlice& attrs, compat_detail::Text name, T* value) {
  const AttrValue* found = attrs.Find(name);
  if (found == nullptr)
    return errors::NotFound("node '", attrs.node().name(), "' has no attr '", name, "'");
  if (compat_detail::ReadAttr(*found, value)) return OkStatus();
  return errors::InvalidArgument("attr '", name, "' of node '", attrs.node().name(),
                                 "' is of another kind");
}

}  // namespace tensorflow
