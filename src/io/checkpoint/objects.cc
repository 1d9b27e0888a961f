#include "io/checkpoint/objects.h"

#include "core/errors.h"
#include "io/object_proto.h"

namespace brook::io {
namespace {

constexpr std::string_view kGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";

// Keeps a name apart from the slashes and the ".ATTRIBUTES" of a key.
std::string escape(std::string_view name) {
  std::string escaped;
  for (const char c : name) escaped += c == '.' ? ".." : c == '/' ? ".S" : std::string(1, c);
  return escaped;
}

// Whether each object has tensors, or leads to one that has.
std::vector<bool> find_holders(std::span<const CheckpointObject> objects) {
  std::vector<std::vector<int>> parents(objects.size());
  std::vector<int> pending;
  for (int i = 0; i < std::ssize(objects); ++i) {
    for (const ObjectEdge& child : objects[i].children) parents[child.object].push_back(i);
    if (!objects[i].keys.empty()) pending.push_back(i);
  }
  std::vector<bool> holds(objects.size());
  while (!pending.empty()) {
    const int object = pending.back();
    pending.pop_back();
    if (holds[object]) continue;
    holds[object] = true;
    pending.insert(pending.end(), parents[object].begin(), parents[object].end());
  }
  return holds;
}

}  // namespace

std::vector<ObjectEdge> decode_edges(const Repeated<proto::ObjectReference>& edges) {
  std::vector<ObjectEdge> decoded;
  for (const auto& edge : edges) decoded.push_back({edge.local_name(), edge.node_id()});
  return decoded;
}

std::vector<SlotEdge> decode_edges(const Repeated<proto::SlotReference>& edges) {
  std::vector<SlotEdge> decoded;
  for (const auto& edge : edges) {
    decoded.push_back(
        {edge.slot_name(), edge.original_variable_node_id(), edge.slot_variable_node_id()});
  }
  return decoded;
}

void encode_edges(std::span<const ObjectEdge> edges, Repeated<proto::ObjectReference>& out) {
  for (const ObjectEdge& edge : edges) {
    proto::ObjectReference& reference = *out.Add();
    reference.set_node_id(edge.object);
    reference.set_local_name(edge.name);
  }
}

void check_edges(std::span<const ObjectEdge> children, std::span<const SlotEdge> slots, int count) {
  const auto check = [count](const std::string& name, int object) {
    if (object >= 0 && object < count) return;
    throw data_loss("'{}' refers to object {}, but the object graph has {}", name, object, count);
  };
  for (const ObjectEdge& child : children) check(child.name, child.object);
  for (const SlotEdge& slot : slots) {
    check(slot.name, slot.original);
    check(slot.name, slot.object);
  }
}

std::vector<CheckpointObject> read_objects(const CheckpointReader& reader) {
  if (!reader.contains(kGraphKey)) return {};
  const Value bytes = reader.read(kGraphKey);
  proto::TrackableObjectGraph graph;
  if (bytes.dtype() != DType::kString || bytes.size() != 1 ||
      !graph.ParseFromString(*bytes.data<std::string>())) {
    throw data_loss("the object graph of the checkpoint '{}' is damaged", reader.prefix());
  }
  std::vector<CheckpointObject> objects;
  for (const auto& node : graph.nodes()) {
    objects.push_back({decode_edges(node.children()), decode_edges(node.slot_variables())});
    CheckpointObject& object = objects.back();
    check_edges(object.children, object.slots, graph.nodes_size());
    for (const auto& attribute : node.attributes()) {
      object.keys[attribute.name()] = attribute.checkpoint_key();
    }
  }
  return objects;
}

void assign_keys(std::vector<CheckpointObject>& objects, const std::vector<bool>& is_variable) {
  std::vector<std::string> paths(objects.size());  // Each ends in a slash, but for the root's.
  std::vector<int> order = {0};
  for (size_t next = 0; next < order.size(); ++next) {
    const int parent = order[next];
    if (is_variable[parent]) {
      objects[parent].keys.emplace(kVariableValue,
                                   format("{}.ATTRIBUTES/{}", paths[parent], kVariableValue));
    }
    for (const ObjectEdge& child : objects[parent].children) {
      if (child.object == 0 || !paths[child.object].empty()) continue;
      paths[child.object] = paths[parent] + escape(child.name) + '/';
      order.push_back(child.object);
    }
  }
}

void write_objects(std::span<const CheckpointObject> objects, CheckpointWriter& writer) {
  const std::vector<bool> holds = find_holders(objects);
  proto::TrackableObjectGraph graph;
  for (const CheckpointObject& object : objects) {
    const bool has_values = holds[graph.nodes_size()];
    auto& node = *graph.add_nodes();
    encode_edges(object.children, *node.mutable_children());
    node.mutable_has_checkpoint_values()->set_value(has_values);
    for (const auto& [name, key] : object.keys) {
      auto& attribute = *node.add_attributes();
      attribute.set_name(name);
      attribute.set_full_name(object.variable_name);
      attribute.set_checkpoint_key(key);
    }
  }
  writer.add(std::string(kGraphKey), Value::scalar(serialize_message(graph)));
}

}  // namespace brook::io
