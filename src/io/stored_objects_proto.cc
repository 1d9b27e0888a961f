#include "io/stored_objects_proto.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/errors.h"
#include "io/object_proto.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

using ValueKind = StructuredValue::Kind;
using ValueProto = proto::StructuredValue;
using Kind = StoredObject::Kind;

StructuredValue decode_value(const ValueProto& value);

StructuredValue decode_items(ValueKind kind, const ValueProto::Sequence& sequence) {
  StructuredValue decoded{kind};
  for (const ValueProto& item : sequence.values()) decoded.items.push_back(decode_value(item));
  return decoded;
}

StructuredValue decode_pairs(StructuredValue decoded, const Repeated<ValueProto::Pair>& pairs) {
  for (const ValueProto::Pair& pair : pairs) {
    decoded.keys.push_back(pair.key());
    decoded.items.push_back(decode_value(pair.value()));
  }
  return decoded;
}

StructuredValue decode_spec(const ValueProto::TensorSpec& spec) {
  return {.kind = ValueKind::kTensorSpec,
          .text = spec.name(),
          .dtype = decode_dtype(spec.dtype()),
          .shape = decode_partial_shape(spec.shape())};
}

StructuredValue decode_spec(const ValueProto::TypeSpec& spec) {
  return {.kind = ValueKind::kTypeSpec,
          .spec_class = static_cast<StructuredValue::SpecClass>(spec.type_spec_class()),
          .text = spec.type_spec_class_name(),
          .integer = spec.num_flat_components(),
          .items = {decode_value(spec.type_state())}};
}

// The parser bounds the depth.
StructuredValue decode_value(const ValueProto& value) {
  switch (value.kind_case()) {
    case ValueProto::kNoneValue:
      return {};
    case ValueProto::kBoolValue:
      return {.kind = ValueKind::kBool, .integer = value.bool_value() ? 1 : 0};
    case ValueProto::kInt64Value:
      return {.kind = ValueKind::kInt, .integer = value.int64_value()};
    case ValueProto::kFloat64Value:
      return {.kind = ValueKind::kFloat, .real = value.float64_value()};
    case ValueProto::kStringValue:
      return {.kind = ValueKind::kString, .text = value.string_value()};
    case ValueProto::kTensorShapeValue:
      return {.kind = ValueKind::kShape, .shape = decode_partial_shape(value.tensor_shape_value())};
    case ValueProto::kTensorDtypeValue:
      return {.kind = ValueKind::kDType, .dtype = decode_dtype(value.tensor_dtype_value())};
    case ValueProto::kTensorSpecValue:
      return decode_spec(value.tensor_spec_value());
    case ValueProto::kBoundedTensorSpecValue:
      return decode_spec(value.bounded_tensor_spec_value());
    case ValueProto::kTypeSpecValue:
      return decode_spec(value.type_spec_value());
    case ValueProto::kListValue:
      return decode_items(ValueKind::kList, value.list_value());
    case ValueProto::kTupleValue:
      return decode_items(ValueKind::kTuple, value.tuple_value());
    case ValueProto::kDictValue:
      return decode_pairs({ValueKind::kDict}, value.dict_value().fields());
    case ValueProto::kNamedTupleValue:
      return decode_pairs(
          {.kind = ValueKind::kNamedTuple, .text = value.named_tuple_value().name()},
          value.named_tuple_value().values());
    case ValueProto::KIND_NOT_SET:
      break;
  }
  return {ValueKind::kUnreadable};
}

void encode_value(const StructuredValue& value, ValueProto& out);

void encode_items(const StructuredValue& value, ValueProto::Sequence& out) {
  for (const StructuredValue& item : value.items) encode_value(item, *out.add_values());
}

void encode_pairs(const StructuredValue& value, Repeated<ValueProto::Pair>& out) {
  for (size_t i = 0; i < value.items.size(); ++i) {
    ValueProto::Pair& pair = *out.Add();
    pair.set_key(value.keys[i]);
    encode_value(value.items[i], *pair.mutable_value());
  }
}

void encode_value(const StructuredValue& value, ValueProto& out) {
  switch (value.kind) {
    case ValueKind::kNone:
    case ValueKind::kUnreadable:
      out.mutable_none_value();
      return;
    case ValueKind::kBool:
      return out.set_bool_value(value.integer != 0);
    case ValueKind::kInt:
      return out.set_int64_value(value.integer);
    case ValueKind::kFloat:
      return out.set_float64_value(value.real);
    case ValueKind::kString:
      return out.set_string_value(value.text);
    case ValueKind::kShape:
      return encode_shape(value.shape, *out.mutable_tensor_shape_value());
    case ValueKind::kDType:
      return out.set_tensor_dtype_value(encode_dtype(value.dtype));
    case ValueKind::kTensorSpec: {
      ValueProto::TensorSpec& spec = *out.mutable_tensor_spec_value();
      spec.set_name(value.text);
      spec.set_dtype(encode_dtype(value.dtype));
      return encode_shape(value.shape, *spec.mutable_shape());
    }
    case ValueKind::kTypeSpec: {
      ValueProto::TypeSpec& spec = *out.mutable_type_spec_value();
      spec.set_type_spec_class(static_cast<ValueProto::TypeSpec::Class>(value.spec_class));
      spec.set_type_spec_class_name(value.text);
      spec.set_num_flat_components(static_cast<int32_t>(value.integer));
      return encode_value(value.items[0], *spec.mutable_type_state());
    }
    case ValueKind::kList:
      return encode_items(value, *out.mutable_list_value());
    case ValueKind::kTuple:
      return encode_items(value, *out.mutable_tuple_value());
    case ValueKind::kDict:
      return encode_pairs(value, *out.mutable_dict_value()->mutable_fields());
    case ValueKind::kNamedTuple:
      out.mutable_named_tuple_value()->set_name(value.text);
      return encode_pairs(value, *out.mutable_named_tuple_value()->mutable_values());
  }
}

class ObjectDecoder {
 public:
  ObjectDecoder(const proto::MetaGraphDef& meta, const Graph& graph) : meta_(meta), graph_(graph) {
    for (const auto& entry : meta.object_graph_def().concrete_functions()) {
      traces_[entry.key()] = &entry.value();
    }
  }

  StoredObject decode(const proto::SavedObject& node) const {
    StoredObject object = decode_kind(node);
    object.children = decode_edges(node.children());
    object.slots = decode_edges(node.slot_variables());
    check_edges(object.children, object.slots, count());
    return object;
  }

 private:
  int count() const { return meta_.object_graph_def().nodes_size(); }

  StoredObject decode_kind(const proto::SavedObject& node) const {
    switch (node.kind_case()) {
      case proto::SavedObject::kVariable:
        return {.kind = Kind::kVariable,
                .name = node.variable().name(),
                .dtype = decode_dtype(node.variable().dtype()),
                .shape = decode_partial_shape(node.variable().shape()),
                .trainable = node.variable().trainable()};
      case proto::SavedObject::kFunction:
        return decode_function(node.function());
      case proto::SavedObject::kBareConcreteFunction: {
        const auto& bare = node.bare_concrete_function();
        return {.kind = Kind::kSignature,
                .traces = {decode_trace(bare.concrete_function_name())},
                .keywords = {bare.argument_keywords().begin(), bare.argument_keywords().end()}};
      }
      case proto::SavedObject::kConstant:
        return {.kind = Kind::kConstant, .name = node.constant().operation()};
      case proto::SavedObject::kAsset: {
        const int index = node.asset().asset_file_def_index();
        if (index < 0 || index >= meta_.asset_file_def_size()) {
          throw data_loss("an object names asset {} of {}", index, meta_.asset_file_def_size());
        }
        return {.kind = Kind::kAsset, .name = meta_.asset_file_def(index).filename()};
      }
      case proto::SavedObject::kResource:
        return {.kind = Kind::kResource};
      default:
        return {.name = node.user_object().identifier(), .metadata = node.user_object().metadata()};
    }
  }

  StoredObject decode_function(const proto::SavedObject::Function& function) const {
    StoredObject object{.kind = Kind::kFunction,
                        .parameters = decode_value(function.function_spec().fullargspec()),
                        .is_method = function.function_spec().is_method()};
    for (const std::string& name : function.concrete_functions()) {
      object.traces.push_back(decode_trace(name));
    }
    return object;
  }

  StoredTrace decode_trace(const std::string& name) const {
    const auto found = traces_.find(name);
    const FunctionPtr function = graph_.find_function(name);
    if (found == traces_.end() || function == nullptr) {
      throw data_loss("an object names the function '{}', which the model lacks", name);
    }
    const proto::SavedObjectGraph::ConcreteFunction& trace = *found->second;
    for (const int object : trace.bound_inputs()) check_edges({{{name, object}}}, {}, count());
    return {function,
            {trace.bound_inputs().begin(), trace.bound_inputs().end()},
            decode_value(trace.canonicalized_input_signature()),
            decode_value(trace.output_signature())};
  }

  const proto::MetaGraphDef& meta_;
  const Graph& graph_;
  std::unordered_map<std::string_view, const proto::SavedObjectGraph::ConcreteFunction*> traces_;
};

class ObjectEncoder {
 public:
  ObjectEncoder(FunctionNamer name_of, proto::MetaGraphDef& meta)
      : name_of_(name_of), meta_(meta) {}

  void add(const StoredObject& object) {
    proto::SavedObject& out = *meta_.mutable_object_graph_def()->add_nodes();
    encode_edges(object.children, *out.mutable_children());
    switch (object.kind) {
      case Kind::kPlain:
        return encode(object, *out.mutable_user_object());
      case Kind::kVariable:
        return encode(object, *out.mutable_variable());
      case Kind::kFunction:
        return encode(object, *out.mutable_function());
      case Kind::kSignature:
        return encode(object, *out.mutable_bare_concrete_function());
      case Kind::kConstant:
        return out.mutable_constant()->set_operation(object.name);
      case Kind::kAsset: {
        const auto& files = meta_.asset_file_def();
        const auto file = std::ranges::find(files, object.name, &proto::AssetFileDef::filename);
        return out.mutable_asset()->set_asset_file_def_index(
            static_cast<int>(file - files.begin()));
      }
      case Kind::kResource:
        out.mutable_resource();
    }
  }

 private:
  static void encode(const StoredObject& object, proto::SavedObject::UserObject& out) {
    out.set_identifier(object.name);
    out.set_metadata(object.metadata);
    out.mutable_version()->set_producer(1);
    out.mutable_version()->set_min_consumer(1);
  }

  static void encode(const StoredObject& object, proto::SavedObject::Variable& out) {
    out.set_name(object.name);
    out.set_dtype(encode_dtype(object.dtype));
    encode_shape(object.shape, *out.mutable_shape());
    out.set_trainable(object.trainable);
  }

  void encode(const StoredObject& object, proto::SavedObject::Function& out) {
    for (const StoredTrace& trace : object.traces) out.add_concrete_functions(add_trace(trace));
    proto::FunctionSpec& spec = *out.mutable_function_spec();
    encode_value(object.parameters, *spec.mutable_fullargspec());
    spec.mutable_input_signature()->mutable_none_value();
  }

  void encode(const StoredObject& object, proto::SavedObject::BareFunction& out) {
    out.set_concrete_function_name(add_trace(object.traces[0]));
    for (const std::string& keyword : object.keywords) out.add_argument_keywords(keyword);
    out.set_allowed_positional_arguments(std::ssize(object.keywords));
  }

  std::string add_trace(const StoredTrace& trace) {
    std::string name = name_of_(trace.function);
    if (!added_.insert(name).second) return name;
    auto& entry = *meta_.mutable_object_graph_def()->add_concrete_functions();
    entry.set_key(name);
    proto::SavedObjectGraph::ConcreteFunction& out = *entry.mutable_value();
    out.mutable_bound_inputs()->Add(trace.captures.begin(), trace.captures.end());
    encode_value(trace.arguments, *out.mutable_canonicalized_input_signature());
    encode_value(trace.result, *out.mutable_output_signature());
    return name;
  }

  FunctionNamer name_of_;
  proto::MetaGraphDef& meta_;
  std::set<std::string> added_;
};

}  // namespace

std::vector<StoredObject> decode_objects(const proto::MetaGraphDef& meta, const Graph& graph) {
  const ObjectDecoder decoder(meta, graph);
  std::vector<StoredObject> objects;
  for (const auto& node : meta.object_graph_def().nodes()) objects.push_back(decoder.decode(node));
  return objects;
}

void encode_objects(std::span<const StoredObject> objects, FunctionNamer name_of,
                    proto::MetaGraphDef& meta) {
  ObjectEncoder encoder(name_of, meta);
  for (const StoredObject& object : objects) encoder.add(object);
}

}  // namespace brook::io
