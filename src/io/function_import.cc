#include "io/function_import.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "core/errors.h"
#include "graph/names.h"
#include "graph/shape_inference.h"
#include "io/node_import.h"
#include "io/raw_elements.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

// Compiling and differentiating recurse into calls, so their depth must suit a thread's stack.
constexpr int kMaxCallDepth = 200;
// A function that has attrs is read anew for each node that calls it, which calls of calls
// multiply.
constexpr int64_t kMaxInstantiatedNodes = 200'000;

// Visits the fields of a serialized message that hold bytes or messages, without parsing those.
void visit_fields(std::string_view message, FunctionRef<void(uint64_t, std::string_view)> visit) {
  enum WireType { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };
  while (!message.empty()) {
    uint64_t tag = 0;
    uint64_t number = 0;
    bool is_sound = take_varint(message, tag);
    const uint64_t type = tag & 7;
    is_sound &= type == kVarint || type == kBytes ? take_varint(message, number)
                                                  : type == kFixed64 || type == kFixed32;
    const uint64_t size = type == kBytes ? number : type == kFixed64 ? 8 : type == kFixed32 ? 4 : 0;
    if (!is_sound || size > message.size()) {
      throw invalid_argument("one of the graph's functions is cut short or damaged");
    }
    if (type == kBytes) visit(tag >> 3, message.substr(0, size));
    message.remove_prefix(size);
  }
}

using NameVisitor = FunctionRef<void(const std::string&)>;

void visit_function_names(const Repeated<proto::AttrEntry>& attrs, NameVisitor visit) {
  const auto visit_function = [&](const proto::NameAttrList& function) {
    visit(function.name());
    visit_function_names(function.attr(), visit);
  };
  for (const proto::AttrEntry& attr : attrs) {
    if (attr.value().has_func()) visit_function(attr.value().func());
    if (attr.value().has_list()) std::ranges::for_each(attr.value().list().func(), visit_function);
  }
}

// Visits every name in `function` that may be that of another function.
void visit_function_names(const proto::FunctionDef& function, NameVisitor visit) {
  for (const proto::NodeDef& node : function.node_def()) {
    visit(node.op());
    visit_function_names(node.attr(), visit);
  }
}

std::vector<ArgDef> decode_args(const Repeated<proto::OpDef::ArgDef>& args) {
  std::vector<ArgDef> decoded;
  for (const auto& arg : args) {
    decoded.push_back({arg.name(), decode_dtype(arg.type()), arg.type_attr(), arg.type_list_attr(),
                       arg.number_attr()});
    if (arg.type() == proto::DT_INVALID && arg.type_attr().empty() &&
        arg.type_list_attr().empty()) {
      throw invalid_argument("the function's argument '{}' has no dtype", arg.name());
    }
  }
  return decoded;
}

AttrDef decode_attr_def(const proto::OpDef::AttrDef& attr, const AttrScope& scope) {
  using Kind = AttrValue::Kind;
  constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"int", Kind::kInt},       {"float", Kind::kFloat},  {"bool", Kind::kBool},
      {"string", Kind::kString}, {"type", Kind::kType},    {"shape", Kind::kShape},
      {"tensor", Kind::kTensor}, {"func", Kind::kFunction}};
  AttrDef def{.name = attr.name(), .is_list = attr.type().starts_with("list(")};
  const auto* kind = std::ranges::find_if(kKinds, [&](const auto& known) {
    return attr.type() == format(def.is_list ? "list({})" : "{}", known.first);
  });
  if (kind == std::end(kKinds)) {
    throw invalid_argument("the function's attr '{}' has the unknown type '{}'", def.name,
                           attr.type());
  }
  def.kind = kind->second;
  // A function as a default could make a cycle that no node shows.
  if (attr.has_default_value() && def.kind != Kind::kFunction && !attr.default_value().has_func() &&
      attr.default_value().list().func().empty()) {
    def.default_value = decode_attr(attr.default_value(), scope);
  }
  return def;
}

const proto::AttrValue* find_attr(const Repeated<proto::AttrEntry>& attrs, std::string_view name) {
  const auto found = std::ranges::find(attrs, name, &proto::AttrEntry::key);
  return found == attrs.end() ? nullptr : &found->value();
}

// The shapes that the function was traced with, by argument.
std::vector<PartialShape> argument_shapes(const proto::FunctionDef& function) {
  std::vector shapes(function.signature().input_arg_size(), PartialShape::unknown());
  const proto::AttrValue* all = find_attr(function.attr(), "_input_shapes");
  if (all != nullptr && all->list().shape_size() == std::ssize(shapes)) {
    std::ranges::transform(all->list().shape(), shapes.begin(), decode_partial_shape);
  }
  for (const auto& entry : function.arg_attr()) {
    const proto::AttrValue* own = find_attr(entry.value().attr(), "_output_shapes");
    if (own != nullptr && own->list().shape_size() == 1 && entry.key() < shapes.size()) {
      shapes[entry.key()] = decode_partial_shape(own->list().shape(0));
    }
  }
  return shapes;
}

Node& add_parameter(Graph& graph, std::string name, int index, const TensorType& type) {
  require_supported(type.dtype);
  // Some writers give a handle the shape of what it holds.
  const PartialShape shape = is_handle(type.dtype) ? PartialShape::unknown() : type.shape;
  Node& node = graph.add({.name = std::move(name),
                          .op = std::string(kParameterOp),
                          .attrs = {{"T", type.dtype}, {"index", index}, {"shape", shape}}});
  if (!type.contents.empty()) refine_type(node.output(0), {type.dtype, shape, type.contents});
  return node;
}

std::string item_name(const ArgDef& arg, int index) {
  const bool is_list = !arg.number_attr.empty() || !arg.type_list_attr.empty();
  return is_list ? format("{}_{}", arg.name, index) : arg.name;
}

std::vector<ParameterNodes> add_parameters(const proto::FunctionDef& function, const OpDef& def,
                                           const Attrs& attrs, FunctionBody& body) {
  const std::vector<PartialShape> shapes = argument_shapes(function);
  std::vector<ParameterNodes> parameters;
  for (int i = 0; i < std::ssize(def.inputs); ++i) {
    TensorType type{.shape = shapes[i]};
    for (const auto& held : function.signature().input_arg(i).handle_data()) {
      type.contents.push_back({decode_dtype(held.dtype()), decode_partial_shape(held.shape())});
    }
    const ArgDef& arg = def.inputs[i];
    parameters.push_back({arg.name, {}});
    std::vector<Node*>& nodes = parameters.back().nodes;
    for (const ArgType& item : arg_types({&arg, 1}, attrs)) {
      type.dtype = item.dtype;
      nodes.push_back(&add_parameter(*body.graph, item_name(arg, static_cast<int>(nodes.size())),
                                     static_cast<int>(body.parameters.size()), type));
      body.parameters.push_back(nodes.back());
    }
  }
  return parameters;
}

// For each output of `def`, the reference that gives its value.
std::vector<std::string_view> result_references(const proto::FunctionDef& function,
                                                const OpDef& def) {
  std::unordered_map<std::string_view, std::string_view> by_name;
  for (const auto& entry : function.ret()) by_name[entry.key()] = entry.value();
  std::vector<std::string_view> references;
  for (const ArgDef& output : def.outputs) {
    const auto found = by_name.find(output.name);
    if (found == by_name.end()) throw invalid_argument("result '{}' has no value", output.name);
    references.push_back(found->second);
  }
  return references;
}

void add_results(const ArgDef& arg, const Attrs& attrs, const std::vector<Output>& outputs,
                 FunctionBody& body) {
  const ArgTypes types = arg_types({&arg, 1}, attrs);
  if (types.size() != std::ssize(outputs)) {
    throw invalid_argument("result '{}' needs {} tensors, got {}", arg.name, types.size(),
                           outputs.size());
  }
  for (int i = 0; i < types.size(); ++i) {
    Output output = outputs[i];
    require_supported(types[i].dtype);
    if (output.node->fault() != nullptr) {  // Its dtype is unknown, and the function's must not be.
      const std::string name = body.graph->names().unique(output.node->name() + "/result");
      output = body.graph->add({name, "Identity", {output}, {}, {{"T", types[i].dtype}}}).output(0);
    }
    if (output.dtype() != types[i].dtype) {
      throw invalid_argument("result '{}' must be {}, got {}", arg.name, types[i].dtype,
                             output.dtype());
    }
    body.results.push_back(output);
    body.result_names.push_back(item_name(arg, i));
  }
}

FunctionBody read_body(const proto::FunctionDef& function, const OpDef& def, const AttrScope& scope,
                       int producer_version) {
  FunctionBody body{.graph = std::make_shared<Graph>()};
  body.graph->set_producer_version(producer_version);
  const NodeImport request{.nodes = function.node_def(),
                           .scope = scope,
                           .producer_version = producer_version,
                           .is_function = true,
                           .parameters = add_parameters(function, def, scope.bindings, body),
                           .results = result_references(function, def)};
  const ImportedNodes imported = import_nodes(*body.graph, request);
  for (size_t i = 0; i < def.outputs.size(); ++i) {
    add_results(def.outputs[i], scope.bindings, imported.results[i], body);
  }
  for (const auto& entry : function.control_ret()) {
    Node* node = body.graph->find(entry.value());
    if (node == nullptr) throw invalid_argument("control result '{}' names no node", entry.value());
    body.control_results.push_back(node);
  }
  return body;
}

// Those that hold a function are left out: Keras pairs functions that way, which makes cycles.
Attrs read_function_attrs(const proto::FunctionDef& function, const AttrScope& scope) {
  Attrs attrs;
  for (const proto::AttrEntry& attr : function.attr()) {
    const proto::AttrValue& value = attr.value();
    if (value.has_b() || value.has_s() || value.has_i())
      attrs.set(attr.key(), decode_attr(value, scope));
  }
  return attrs;
}

}  // namespace

FunctionLibrary::FunctionLibrary(const std::vector<FunctionPtr>& known, int producer_version)
    : producer_version_(producer_version) {
  for (const FunctionPtr& function : known) known_.emplace(function->name(), function);
}

void FunctionLibrary::define(std::string function_def) {
  std::string name;
  bool has_attrs = false;
  visit_fields(function_def, [&](uint64_t outer, std::string_view signature) {
    if (outer != proto::FunctionDef::kSignatureFieldNumber) return;
    visit_fields(signature, [&](uint64_t field, std::string_view bytes) {
      if (field == proto::OpDef::kNameFieldNumber) name = bytes;
      has_attrs |= field == proto::OpDef::kAttrFieldNumber;
    });
  });
  known_.erase(name);
  entries_[name] = {std::move(function_def), has_attrs};
}

std::vector<std::string> FunctionLibrary::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

const FunctionLibrary::Definition& FunctionLibrary::definition_of(Entry& entry) {
  if (entry.definition == nullptr) {
    const auto parsed = new_message<proto::FunctionDef>();
    parse_message(entry.bytes, Encoding::kBinary, "FunctionDef", *parsed);
    entry.definition = parsed;
    std::string().swap(entry.bytes);
  }
  return entry.definition;
}

std::vector<FunctionLibrary::Entry*> FunctionLibrary::callees_of(Entry& entry) const {
  std::vector<Entry*> callees;
  try {
    visit_function_names(*definition_of(entry), [&](const std::string& name) {
      const auto callee = entries_.find(name);
      if (callee != entries_.end()) callees.push_back(&callee->second);
    });
  } catch (const Error&) {
    return {};  // It calls nothing, since whoever needs its body gets this error.
  }
  return callees;
}

// A depth-first walk of the calls. Every cycle gets at least one function that `is_recursive`.
void FunctionLibrary::measure_calls(Entry& root) const {
  constexpr int kOpen = -1;  // As the call_depth of a function on the path.
  struct Visit {
    Entry* entry;
    std::vector<Entry*> callees;
    int deepest = 0;
  };
  std::vector<Visit> path;
  const auto open = [&](Entry& entry) {
    path.push_back({&entry, callees_of(entry)});
    entry.call_depth = kOpen;
  };
  try {
    if (root.call_depth == 0) open(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.callees.empty()) {
        visit.entry->call_depth = visit.deepest + 1;
        path.pop_back();
      } else if (Entry& callee = *visit.callees.back(); callee.call_depth == 0) {
        open(callee);
      } else {
        callee.is_recursive |= callee.call_depth == kOpen;
        visit.deepest = std::max(visit.deepest, callee.call_depth);
        visit.callees.pop_back();
      }
    }
  } catch (...) {  // Out of memory: a later walk starts these again.
    for (const Visit& visit : path) visit.entry->call_depth = 0;
    throw;
  }
}

FunctionPtr FunctionLibrary::function(const std::string& name, const Attrs& attrs) const {
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  const auto make = [&](const Attrs& bound) {
    const auto load = [self = shared_from_this(), name, bound] { return self->load(name, bound); };
    return std::make_shared<const GraphFunction>(name, std::function<FunctionBody()>(load));
  };
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.has_attrs) return make(attrs);
  const std::lock_guard lock(mutex_);
  FunctionPtr instance = found->second.instance.lock();
  if (instance == nullptr) found->second.instance = instance = make({});
  return instance;
}

std::optional<OpDef> FunctionLibrary::signature(const std::string& name) const {
  OpDef def{.name = name};
  if (const auto known = known_.find(name); known != known_.end()) {
    const FunctionBody& body = known->second->body();
    for (Node* node : body.parameters)
      def.inputs.push_back({node->name(), node->output(0).dtype()});
    for (size_t i = 0; i < body.results.size(); ++i) {
      def.outputs.push_back({body.result_names.at(i), body.results[i].dtype()});
    }
    return def;
  }
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  std::unique_lock lock(mutex_);
  const proto::OpDef& message = definition_of(found->second)->signature();
  lock.unlock();
  def.inputs = decode_args(message.input_arg());
  def.outputs = decode_args(message.output_arg());
  for (const auto& attr : message.attr()) def.attrs.push_back(decode_attr_def(attr, {*this, {}}));
  return def;
}

void FunctionLibrary::check_calls(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw not_found("the graph has no function '{}'", name);
  Entry& entry = found->second;
  const std::lock_guard lock(mutex_);
  measure_calls(entry);
  if (entry.is_recursive) {
    throw unimplemented("function '{}' calls itself, and recursion is not supported", name);
  }
  if (entry.call_depth > kMaxCallDepth) {
    throw invalid_argument("the calls in function '{}' nest {} deep; the limit is {}", name,
                           entry.call_depth, kMaxCallDepth);
  }
}

FunctionBody FunctionLibrary::load(const std::string& name, Attrs attrs) const {
  check_calls(name);
  try {
    const OpDef def = *signature(name);
    const Definition& definition = entries_.at(name).definition;  // Parsed by now, and for good.
    complete_attrs(def, attrs);
    expect_tensors(def.inputs, attrs);
    expect_tensors(def.outputs, attrs);
    const AttrScope scope{*this, attrs, definition};
    FunctionBody body = read_body(*definition, def, scope, producer_version_);
    if (!def.attrs.empty() &&
        (instantiated_nodes_ += std::ssize(body.graph->nodes())) > kMaxInstantiatedNodes) {
      throw invalid_argument("the functions that have attrs expand to more than {} nodes",
                             kMaxInstantiatedNodes);
    }
    body.attrs = read_function_attrs(*definition, scope);
    return body;
  } catch (Error& error) {
    error.add_context(format("in function '{}'", name));
    throw;
  }
}

}  // namespace brook::io
