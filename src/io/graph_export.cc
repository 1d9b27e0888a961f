#include "io/graph_export.h"

#include <unordered_map>
#include <unordered_set>

#include "core/errors.h"
#include "graph/names.h"
#include "graph/shape_inference.h"
#include "io/attr_proto.h"
#include "io/fragments.h"
#include "io/graph_def.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

// The oldest GraphDef version that can read functions as they are written here.
constexpr int kMinConsumer = 12;

std::string graph_reference(const Output& output) {
  return output.index == 0 ? output.node->name() : output.to_string();
}

// "parameter", or "node:output_name:index".
std::string function_reference(const Output& output) {
  const Node& node = *output.node;
  if (node.op() == kParameterOp) return node.name();
  if (const AttrValue* names = node.attrs().find(kOutputNamesAttr); names && node.fault()) {
    return format("{}:{}", node.name(), names->as_strings().at(output.index));
  }
  int index = output.index;
  for (const ArgDef& arg : node.def().outputs) {
    const int length = arg_length(arg, node.attrs());
    if (index < length) return format("{}:{}:{}", node.name(), arg.name, index);
    index -= length;
  }
  throw internal_error("node '{}' has no output {}", node.name(), output.index);
}

void encode_parameter(Node& parameter, proto::FunctionDef& out) {
  const TensorType type = static_type(parameter.output(0));
  const int index = out.signature().input_arg_size();
  proto::OpDef::ArgDef& arg = *out.mutable_signature()->add_input_arg();
  arg.set_name(parameter.name());
  arg.set_type(encode_dtype(type.dtype));
  for (const TensorType& held : type.contents) {
    proto::OpDef::DtypeAndShape& data = *arg.add_handle_data();
    data.set_dtype(encode_dtype(held.dtype));
    encode_shape(held.shape, *data.mutable_shape());
  }
  if (!type.shape.has_rank() || is_handle(type.dtype)) return;
  proto::FunctionDef::ArgAttrEntry& entry = *out.add_arg_attr();
  entry.set_key(index);
  proto::AttrEntry& shapes = *entry.mutable_value()->add_attr();
  shapes.set_key("_output_shapes");
  encode_shape(type.shape, *shapes.mutable_value()->mutable_list()->add_shape());
}

void encode_results(const FunctionBody& body, proto::FunctionDef& out) {
  NameTable names;
  for (const Node* parameter : body.parameters) names.mark_as_used(parameter->name());
  for (size_t i = 0; i < body.results.size(); ++i) {
    const bool is_named = i < body.result_names.size() && !body.result_names[i].empty();
    const std::string name = names.unique(is_named ? body.result_names[i] : "output");
    proto::OpDef::ArgDef& arg = *out.mutable_signature()->add_output_arg();
    arg.set_name(name);
    arg.set_type(encode_dtype(body.results[i].dtype()));
    proto::FunctionDef::NameEntry& entry = *out.add_ret();
    entry.set_key(name);
    entry.set_value(function_reference(body.results[i]));
  }
  std::unordered_set<const Node*> seen;
  for (const Node* node : body.control_results) {
    if (!seen.insert(node).second) continue;
    out.mutable_signature()->add_control_output(node->name());
    proto::FunctionDef::NameEntry& entry = *out.add_control_ret();
    entry.set_key(node->name());
    entry.set_value(node->name());
  }
}

// Whether `function`, and all that it calls, can be read.
bool is_loadable(const FunctionPtr& function, std::unordered_map<const void*, bool>& known) {
  if (const auto found = known.find(function.get()); found != known.end()) return found->second;
  bool loadable = true;
  try {
    for (const Node* node : function->body().graph->nodes()) {
      for (const FunctionPtr& callee : called_functions(node->attrs())) {
        loadable = loadable && is_loadable(callee, known);
      }
    }
  } catch (const Error& error) {
    if (error.code() == StatusCode::kResourceExhausted) throw;  // Not the function's fault.
    loadable = false;
  }
  return known[function.get()] = loadable;
}

class Exporter {
 public:
  explicit Exporter(proto::GraphDef& out) : out_(out) {}

  FunctionNames add_graph(const Graph& graph, std::span<const FunctionPtr> more) {
    // These go first, to keep their names. One that cannot be read matters only if a node calls it.
    std::unordered_map<const void*, bool> loadable;
    for (const FunctionPtr& function : graph.functions()) {
      if (is_loadable(function, loadable)) name_of(function);
    }
    for (const FunctionPtr& function : more) name_of(function);
    for (const Node* node : graph.nodes()) add_node(*node);
    for (size_t i = 0; i < functions_.size(); ++i) {  // The list grows meanwhile.
      encode_function(FunctionPtr(functions_[i]), *out_.mutable_library()->add_function());
    }
    out_.mutable_versions()->set_producer(graph.producer_version());
    if (!functions_.empty()) out_.mutable_versions()->set_min_consumer(kMinConsumer);
    return names_;
  }

  void add_node(const Node& node) { encode_node(node, graph_reference, *out_.add_node()); }

 private:
  // The name of `function` in the library, to which this adds it.
  std::string name_of(const FunctionPtr& function) {
    const auto [entry, is_new] = names_.try_emplace(function.get());
    if (is_new) {
      if (op_registry().find(function->name()) != nullptr) used_.mark_as_used(function->name());
      entry->second = used_.unique(function->name().empty() ? "function" : function->name());
      functions_.push_back(function);
    }
    return entry->second;
  }

  void encode(const Attrs& attrs, Repeated<proto::AttrEntry>& out) {
    encode_attrs(attrs, [this](const FunctionPtr& function) { return name_of(function); }, out);
  }

  void encode_node(const Node& node, std::string (*reference)(const Output&), proto::NodeDef& out) {
    try {
      out.set_name(node.name());
      out.set_op(node.op());
      out.set_device(node.spec().device);
      for (const Output& input : node.inputs()) {
        if (input.node == nullptr) throw failed_precondition("a loop's back edge is not set yet");
        out.add_input(reference(input));
      }
      for (const Node* source : node.control_inputs()) out.add_input("^" + source->name());
      encode(node.attrs(), *out.mutable_attr());
    } catch (Error& error) {
      node.add_to(error);
      throw;
    }
  }

  void encode_function(const FunctionPtr& function, proto::FunctionDef& out) {
    const FunctionBody& body = function->body();
    out.mutable_signature()->set_name(names_.at(function.get()));
    for (Node* parameter : body.parameters) encode_parameter(*parameter, out);
    bool touches_state = false;
    for (const Node* node : body.graph->nodes()) {
      if (node->op() == kParameterOp) continue;
      encode_node(*node, function_reference, *out.add_node_def());
      touches_state = touches_state || node->fault() != nullptr || node->def().is_stateful;
    }
    out.mutable_signature()->set_is_stateful(touches_state);
    encode_results(body, out);
    encode(body.attrs, *out.mutable_attr());
  }

  proto::GraphDef& out_;
  std::vector<FunctionPtr> functions_;
  FunctionNames names_;
  NameTable used_;
};

}  // namespace

FunctionNames export_graph_message(const Graph& graph, std::span<const FunctionPtr> more,
                                   proto::GraphDef& out) {
  const std::lock_guard lock(graph.mutex());
  return Exporter(out).add_graph(graph, more);
}

std::string export_graph_def(const Graph& graph, Encoding encoding) {
  const auto graph_def = new_message<proto::GraphDef>();
  export_graph_message(graph, {}, *graph_def);
  return serialize_message(*graph_def, encoding);
}

std::string export_node_def(const Node& node) {
  proto::GraphDef graph_def;
  Exporter(graph_def).add_node(node);
  return serialize_message(graph_def.node(0));
}

}  // namespace brook::io
