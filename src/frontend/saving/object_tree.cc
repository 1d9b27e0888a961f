#include "frontend/saving/object_tree.h"

#include "frontend/saving/stored_variables.h"

namespace brook {

ObjectTree::ObjectTree(const Module& root) : objects_{{.module = root}}, modules_{{root.id(), 0}} {
  for (int parent = 0; parent < size(); ++parent) {  // The list grows meanwhile.
    const std::optional<Module> module = objects_[parent].module;
    if (!module) continue;
    for (const Module::Member& member : module->members()) add_member(parent, member);
  }
}

void ObjectTree::add_member(int parent, const Module::Member& member) {
  const int object =
      member.module
          ? modules_.try_emplace(member.module->id(), size()).first->second
          : variables_.try_emplace(member.variable.unwatched_handle(), size()).first->second;
  if (object == size()) {
    objects_.push_back({path_of(parent, member.name), member.module, member.variable});
  }
  objects_[parent].children.push_back({member.name, object});
}

std::string ObjectTree::path_of(int parent, const std::string& name) const {
  return parent == 0 ? name : objects_[parent].path + '/' + name;
}

std::optional<int> ObjectTree::find(const Tensor& handle) const {
  const auto found = variables_.find(handle);
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

int ObjectTree::add(int parent, const std::string& name, const Variable& variable) {
  const int object = size();
  if (variable.defined()) variables_.emplace(variable.unwatched_handle(), object);
  objects_.push_back({.path = path_of(parent, name), .variable = variable});
  std::vector<io::ObjectEdge>& children = objects_[parent].children;
  std::erase_if(children, [&](const io::ObjectEdge& child) { return child.name == name; });
  children.push_back({name, object});
  return object;
}

int ObjectTree::add_detached() {
  objects_.emplace_back();
  return size() - 1;
}

std::vector<io::CheckpointObject> ObjectTree::describe() const {
  std::vector<io::CheckpointObject> saved;
  std::vector<bool> is_variable;
  for (const auto& [path, module, variable, children] : objects_) {
    is_variable.push_back(variable.defined());
    saved.push_back(
        {.children = children, .variable_name = variable.defined() ? variable.name() : ""});
  }
  io::assign_keys(saved, is_variable);
  return saved;
}

// All values are taken before any is written, so that they are of nearly one moment.
void ObjectTree::write_checkpoint(const std::string& prefix) const {
  std::vector<Value> values;
  for (const Object& object : objects_) {
    values.push_back(object.variable.defined() ? cell_of(object.variable).read() : Value());
  }
  const std::vector<io::CheckpointObject> saved = describe();
  io::CheckpointWriter writer(prefix);
  for (int i = 0; i < size(); ++i) {
    for (const auto& [attribute, key] : saved[i].keys) writer.add(key, values[i]);
  }
  io::write_objects(saved, writer);
  writer.commit();
}

}  // namespace brook
