#include "io/fragments.h"

#include <algorithm>

#include "core/errors.h"
#include "core/print.h"
#include "graph/attr_kind.h"
#include "io/attr_proto.h"
#include "io/function_import.h"
#include "io/node_import.h"
#include "io/proto/brook_op_list.pb.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

template <class T>
T parsed(std::string_view bytes, std::string_view what) {
  T message;
  parse_message(bytes, Encoding::kBinary, what, message);
  return message;
}

void encode_value(const AttrValue& value, proto::AttrValue& out) {
  encode_attr(value, [](const FunctionPtr& function) { return function->name(); }, out);
}

void encode_arg(const ArgDef& arg, proto::OpDef::ArgDef& out) {
  out.set_name(arg.name);
  out.set_type(encode_dtype(arg.dtype));
  out.set_type_attr(arg.type_attr);
  out.set_number_attr(arg.number_attr);
  out.set_type_list_attr(arg.type_list_attr);
  out.set_is_ref(arg.is_ref);
}

void encode_op(const OpDef& def, proto::OpDef& out) {
  out.set_name(def.name);
  out.set_is_stateful(def.is_stateful);
  for (const ArgDef& arg : def.inputs) encode_arg(arg, *out.add_input_arg());
  for (const ArgDef& arg : def.outputs) encode_arg(arg, *out.add_output_arg());
  for (const AttrDef& attr : def.attrs) {
    proto::OpDef::AttrDef& entry = *out.add_attr();
    entry.set_name(attr.name);
    entry.set_type(attr_kind_name(attr.kind, attr.is_list));
    entry.set_has_minimum(attr.minimum.has_value());
    entry.set_minimum(attr.minimum.value_or(0));
    if (attr.default_value) encode_value(*attr.default_value, *entry.mutable_default_value());
    if (!attr.allowed_types.empty()) {
      encode_value(attr.allowed_types, *entry.mutable_allowed_values());
    } else if (!attr.allowed_strings.empty()) {
      encode_value(attr.allowed_strings, *entry.mutable_allowed_values());
    }
  }
}

}  // namespace

AttrValue parse_attr_value(std::string_view bytes, const std::vector<FunctionPtr>& known) {
  const auto library = std::make_shared<FunctionLibrary>(known);
  const auto value = new_message<proto::AttrValue>();
  parse_message(bytes, Encoding::kBinary, "AttrValue", *value);
  return decode_attr(*value, {*library, Attrs(), value});
}

std::string export_attr_value(const AttrValue& value) {
  proto::AttrValue message;
  encode_value(value, message);
  return serialize_message(message);
}

PartialShape parse_shape_proto(std::string_view bytes) {
  return decode_partial_shape(parsed<proto::TensorShapeProto>(bytes, "TensorShapeProto"));
}

std::string export_shape_proto(const PartialShape& shape) {
  proto::TensorShapeProto message;
  encode_shape(shape, message);
  return serialize_message(message);
}

Value parse_tensor_proto(std::string_view bytes) {
  return decode_tensor(parsed<proto::TensorProto>(bytes, "TensorProto"));
}

std::string export_version_def(const Graph& graph) {
  proto::VersionDef message;
  message.set_producer(graph.producer_version());
  return serialize_message(message);
}

std::string export_op_def(const OpDef& def) {
  proto::OpDef message;
  encode_op(def, message);
  return serialize_message(message);
}

std::string export_op_list(std::span<const OpDef* const> defs) {
  proto::OpList message;
  for (const OpDef* def : defs) encode_op(*def, *message.add_op());
  return serialize_message(message);
}

std::string export_kernel_list(std::span<const OpDef* const> defs) {
  proto::KernelList message;
  for (const OpDef* def : defs) {
    proto::KernelList::Kernel& kernel = *message.add_kernel();
    kernel.set_op(def->name);
    kernel.set_device_type("CPU");
  }
  return serialize_message(message);
}

// The function itself is the first of the library.
struct FunctionMessage::Library {
  proto::FunctionDef& own() { return *graph_def.mutable_library()->mutable_function(0); }
  proto::AttrEntry* find_attr(std::string_view name) {
    auto& attrs = *own().mutable_attr();
    const auto found = std::find_if(attrs.begin(), attrs.end(),
                                    [&](const auto& entry) { return entry.key() == name; });
    return found == attrs.end() ? nullptr : &*found;
  }

  proto::GraphDef graph_def;
};

FunctionMessage::FunctionMessage() : library_(std::make_shared<Library>()) {}

FunctionMessage::FunctionMessage(const FunctionPtr& function) : FunctionMessage() {
  function->body();  // Export would skip a function that cannot be read, and not say why.
  const auto graph = std::make_shared<Graph>();
  graph->add_function(function);
  library_->graph_def = parsed<proto::GraphDef>(export_graph_def(*graph), "GraphDef");
  if (library_->graph_def.library().function().empty()) {
    throw invalid_argument("function '{}' calls one that cannot be read",
                           printable(function->name()));
  }
}

FunctionMessage FunctionMessage::parse(std::string_view function_def) {
  FunctionMessage message;
  *message.library_->graph_def.mutable_library()->add_function() =
      parsed<proto::FunctionDef>(function_def, "FunctionDef");
  if (message.name().empty()) throw invalid_argument("the FunctionDef has no name");
  return message;
}

const std::string& FunctionMessage::name() const { return library_->own().signature().name(); }

std::string FunctionMessage::function_def() const { return serialize_message(library_->own()); }

std::string FunctionMessage::signature() const {
  return serialize_message(library_->own().signature());
}

std::string FunctionMessage::attr(std::string_view name) const {
  const proto::AttrEntry* entry = library_->find_attr(name);
  if (entry == nullptr) {
    throw invalid_argument("function '{}' has no attr '{}'", printable(this->name()),
                           printable(name));
  }
  return serialize_message(entry->value());
}

void FunctionMessage::set_attr(std::string_view name, std::string_view attr_value) {
  auto value = parsed<proto::AttrValue>(attr_value, "AttrValue");
  proto::AttrEntry* entry = library_->find_attr(name);
  if (entry == nullptr) entry = library_->own().add_attr();
  entry->set_key(std::string(name));
  *entry->mutable_value() = std::move(value);
}

void FunctionMessage::add_to(Graph& graph) const {
  const auto copy = new_message<proto::GraphOutline>();
  parse_message(serialize_message(library_->graph_def), Encoding::kBinary, "GraphDef", *copy);
  copy->mutable_versions()->set_producer(graph.producer_version());
  import_graph_message(graph, copy);
}

}  // namespace brook::io
