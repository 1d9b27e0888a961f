#include "io/saved_variables.h"

#include <algorithm>
#include <unordered_map>

#include "graph/apply.h"
#include "graph/function.h"

namespace brook::io {
namespace {

// Where each variable's handle gets its value: "layer-1/kernel/.ATTRIBUTES/VARIABLE_VALUE".
using CheckpointKeys = std::unordered_map<const Node*, std::string>;

Output before_identities(Output output) {
  while (output.node->op() == "Identity" && output.node->num_inputs() == 1)
    output = output.node->input(0);
  return output;
}

// The key that `value` was read from, if it comes straight from a RestoreV2.
const std::string* restored_key(Output value) {
  value = before_identities(value);
  if (value.node->op() != "RestoreV2" || value.node->fault() != nullptr) return nullptr;
  const Node& names = *value.node->input(1).node;
  if (names.op() != "Const" || names.fault() != nullptr) return nullptr;
  const Value& keys = value_of(names.attrs()["value"].as_tensor());
  if (keys.dtype() != DType::kString || value.index >= keys.size()) return nullptr;
  return &keys.data<std::string>()[value.index];
}

// The restore op is a call that takes the handles, and assigns what RestoreV2 read to each.
CheckpointKeys find_checkpoint_keys(const Node* restore_op) {
  CheckpointKeys keys;
  if (restore_op == nullptr || restore_op->fault() != nullptr) return keys;
  if (!restore_op->op().ends_with("PartitionedCall")) return keys;
  for (const Node* node : restore_op->attrs()["f"].as_function()->body().graph->nodes()) {
    if (node->op() != "AssignVariableOp" || node->fault() != nullptr) continue;
    const Node& handle = *node->input(0).node;
    const std::string* key = restored_key(node->input(1));
    if (key == nullptr || handle.op() != kParameterOp) continue;
    const int64_t index = handle.attrs()["index"].as_int();
    if (index < restore_op->num_inputs()) keys[restore_op->inputs()[index].node] = *key;
  }
  return keys;
}

// A key is a path from the root object. In its steps, ".S" stands for '/' and ".." for '.'.
const SavedObject* find_object(const std::vector<SavedObject>& objects, std::string_view key) {
  const SavedObject* object = &objects.front();
  std::string step;
  for (size_t i = 0; i < key.size(); ++i) {
    if (key.substr(i).starts_with("..") || key.substr(i).starts_with(".S")) {
      step += key[++i] == 'S' ? '/' : '.';
    } else if (key[i] != '/') {
      step += key[i];
    } else if (step == ".ATTRIBUTES") {
      return object;
    } else {
      const auto child = object->children.find(step);
      if (child == object->children.end()) return nullptr;  // As for an optimizer's slot.
      if (child->second < 0 || child->second >= std::ssize(objects)) return nullptr;
      object = &objects[child->second];
      step.clear();
    }
  }
  return nullptr;
}

}  // namespace

// Names need not be unique, so they decide only where the checkpoint's keys do not.
void mark_trainable(const std::vector<SavedObject>& objects, SavedModel& model) {
  if (objects.empty()) return;
  const CheckpointKeys keys = find_checkpoint_keys(model.restore_op);
  std::unordered_map<std::string_view, const SavedObject*> by_name;
  for (const SavedObject& object : objects) {
    if (object.variable_name) by_name.emplace(*object.variable_name, &object);
  }
  for (SavedVariable& variable : model.variables) {
    const auto key = keys.find(variable.handle);
    const SavedObject* object = key == keys.end() ? nullptr : find_object(objects, key->second);
    if (object == nullptr || !object->variable_name) {
      const auto named = by_name.find(variable.name);
      object = named == by_name.end() ? nullptr : named->second;
    }
    variable.trainable = object != nullptr && object->trainable;
  }
}

std::vector<SavedVariable> find_variables(const Graph& graph) {
  std::vector<SavedVariable> variables;
  for (Node* node : graph.nodes()) {
    if (node->op() == "VarHandleOp" || node->op() == "VariableV2" || node->op() == "Variable") {
      variables.push_back({node->name(), node});
    }
  }
  return variables;
}

}  // namespace brook::io
