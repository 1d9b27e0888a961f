#include "io/attr_proto.h"

#include <vector>

#include "core/errors.h"
#include "graph/apply.h"
#include "io/function_import.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

// Starts the name of an attr that holds the serialized value of one that could not be decoded.
constexpr std::string_view kUnreadPrefix = "_brook_unread_";

DType decode_type_attr(int number) {
  const DType dtype = decode_dtype(number);
  require_supported(dtype);
  return dtype;
}

Tensor decode_tensor_attr(const proto::TensorProto& tensor, const AttrScope& scope) {
  return to_tensor(decode_tensor(tensor, scope.message));
}

FunctionPtr decode_function(const proto::NameAttrList& function, const AttrScope& scope) {
  Attrs attrs;
  decode_attrs(function.attr(), scope, attrs,
               [](const std::string&, Error& error) { throw error; });
  return scope.library.function(function.name(), attrs);
}

template <class Items, class Decode>
auto decode_each(const Items& items, Decode decode) {
  std::vector<decltype(decode(items[0]))> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(decode(item));
  return values;
}

AttrValue decode_list(const proto::AttrValue::ListValue& list, const AttrScope& scope) {
  if (!list.s().empty()) return std::vector<std::string>(list.s().begin(), list.s().end());
  if (!list.f().empty()) return std::vector<float>(list.f().begin(), list.f().end());
  if (!list.b().empty()) return std::vector<bool>(list.b().begin(), list.b().end());
  if (!list.type().empty()) return decode_each(list.type(), decode_type_attr);
  if (!list.shape().empty()) return decode_each(list.shape(), decode_partial_shape);
  if (!list.tensor().empty()) {
    return decode_each(list.tensor(),
                       [&](const auto& item) { return decode_tensor_attr(item, scope); });
  }
  if (!list.func().empty()) {
    return decode_each(list.func(), [&](const auto& item) { return decode_function(item, scope); });
  }
  return std::vector<int64_t>(list.i().begin(), list.i().end());
}

void encode_list(const AttrValue& value, FunctionNamer name_of, proto::AttrValue::ListValue& out) {
  using Kind = AttrValue::Kind;
  for (int i = 0; i < value.size(); ++i) {
    switch (value.kind()) {
      case Kind::kInt:
        out.add_i(value.as_ints()[i]);
        break;
      case Kind::kFloat:
        out.add_f(value.as_floats()[i]);
        break;
      case Kind::kBool:
        out.add_b(value.as_bools()[i]);
        break;
      case Kind::kString:
        out.add_s(value.as_strings()[i]);
        break;
      case Kind::kType:
        out.add_type(encode_dtype(value.as_types()[i]));
        break;
      case Kind::kShape:
        encode_shape(value.as_shapes()[i], *out.add_shape());
        break;
      case Kind::kTensor:
        encode_tensor(value_of(value.as_tensors()[i]), *out.add_tensor());
        break;
      case Kind::kFunction:
        out.add_func()->set_name(name_of(value.as_functions()[i]));
        break;
    }
  }
}

}  // namespace

AttrValue decode_attr(const proto::AttrValue& value, const AttrScope& scope) {
  switch (value.value_case()) {
    case proto::AttrValue::kS:
      return value.s();
    case proto::AttrValue::kI:
      return int64_t{value.i()};
    case proto::AttrValue::kF:
      return double{value.f()};
    case proto::AttrValue::kB:
      return value.b();
    case proto::AttrValue::kType:
      return decode_type_attr(value.type());
    case proto::AttrValue::kShape:
      return decode_partial_shape(value.shape());
    case proto::AttrValue::kTensor:
      return decode_tensor_attr(value.tensor(), scope);
    case proto::AttrValue::kFunc:
      return decode_function(value.func(), scope);
    case proto::AttrValue::kPlaceholder:
      if (const AttrValue* bound = scope.bindings.find(value.placeholder())) {
        if (bound->kind() != AttrValue::Kind::kFunction || bound->size() == 0) return *bound;
        // Its calls would not show in the file, and so would escape the limit on their depth.
        throw unimplemented("a function that takes another as attr '{}' is not supported",
                            value.placeholder());
      }
      throw invalid_argument("no enclosing function has an attr '{}'", value.placeholder());
    default:  // Old writers left an empty list unset.
      return decode_list(value.list(), scope);
  }
}

void decode_attrs(const Repeated<proto::AttrEntry>& entries, const AttrScope& scope, Attrs& attrs,
                  FunctionRef<void(const std::string& name, Error& error)> on_error) {
  for (const proto::AttrEntry& entry : entries) {
    // A note of what shape inference found, which goes stale as soon as a node is rewritten.
    if (entry.key() == "_output_shapes") continue;
    if (entry.key() == kOutputNamesAttr) continue;  // The exporter trusts it.
    try {
      attrs.set(entry.key(), decode_attr(entry.value(), scope));
    } catch (Error& error) {
      error.add_context(format("in attr '{}'", entry.key()));
      if (error.code() == StatusCode::kResourceExhausted) throw;  // Not the node's fault.
      on_error(entry.key(), error);
      attrs.set(format("{}{}", kUnreadPrefix, entry.key()), serialize_message(entry.value()));
    }
  }
}

void encode_attr(const AttrValue& value, FunctionNamer name_of, proto::AttrValue& out) {
  using Kind = AttrValue::Kind;
  if (value.is_list()) return encode_list(value, name_of, *out.mutable_list());
  switch (value.kind()) {
    case Kind::kInt:
      return out.set_i(value.as_int());
    case Kind::kFloat:
      return out.set_f(value.as_float());
    case Kind::kBool:
      return out.set_b(value.as_bool());
    case Kind::kString:
      return out.set_s(value.as_string());
    case Kind::kType:
      return out.set_type(encode_dtype(value.as_type()));
    case Kind::kShape:
      return encode_shape(value.as_shape(), *out.mutable_shape());
    case Kind::kTensor:
      return encode_tensor(value_of(value.as_tensor()), *out.mutable_tensor());
    case Kind::kFunction:
      return out.mutable_func()->set_name(name_of(value.as_function()));
  }
}

void encode_attrs(const Attrs& attrs, FunctionNamer name_of, Repeated<proto::AttrEntry>& out) {
  for (const auto& [name, value] : attrs) {
    if (name == kOutputNamesAttr) continue;
    proto::AttrEntry& entry = *out.Add();
    if (name.starts_with(kUnreadPrefix)) {
      entry.set_key(name.substr(kUnreadPrefix.size()));
      parse_message(value.as_string(), Encoding::kBinary, "attr", *entry.mutable_value());
    } else {
      entry.set_key(name);
      encode_attr(value, name_of, *entry.mutable_value());
    }
  }
}

}  // namespace brook::io
