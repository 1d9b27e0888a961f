#include "brook/module.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/errors.h"
#include "graph/tensor_key.h"

namespace brook {

struct Module::Node {
  std::mutex mutex;
  std::vector<Member> members;
  std::unordered_map<std::string, size_t> positions;
  Observer observer;
  std::shared_ptr<const Role> role;
};

namespace {

struct Walk {
  void visit(const Module& module, const std::string& prefix) {
    if (!modules.insert(module.id()).second) return;
    const std::vector<Module::Member> members = module.members();
    for (const Module::Member& member : members) {
      if (member.module || !handles.emplace(member.variable.unwatched_handle()).second) continue;
      found.push_back({prefix + member.name, member.variable});
    }
    for (const Module::Member& member : members) {
      if (member.module) visit(*member.module, prefix + member.name + '/');
    }
  }

  std::unordered_set<const void*> modules;
  std::unordered_set<TensorKey, TensorKey::Hash> handles;
  std::vector<Module::Member> found;
};

// Undefined if there is none. The name of a member may itself hold slashes.
Variable variable_at(const Module& module, std::string_view path) {
  if (const auto member = module.find(path); member && !member->module) return member->variable;
  for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1)) {
    const auto member = module.find(path.substr(0, end));
    if (!member || !member->module) continue;
    if (Variable found = variable_at(*member->module, path.substr(end + 1)); found.defined())
      return found;
  }
  return {};
}

}  // namespace

Module::Module() : node_(std::make_shared<Node>()) {}
Module::Module(const Module&) = default;
Module& Module::operator=(const Module&) = default;
Module::~Module() = default;

Variable Module::add(const std::string& name, const Variable& variable) const {
  if (!variable.defined()) throw invalid_argument("the variable for '{}' is undefined", name);
  add_member({.name = name, .variable = variable});
  return variable;
}

void Module::add_child(const std::string& name, const Module& child) const {
  add_member({.name = name, .module = child});
}

void Module::add_member(const Member& member) const {
  if (member.name.empty()) throw invalid_argument("a member of a module needs a name");
  Observer observer;
  {
    const std::scoped_lock lock(node_->mutex);
    const auto [position, is_new] = node_->positions.emplace(member.name, node_->members.size());
    if (is_new) {
      node_->members.push_back(member);
    } else {
      node_->members[position->second] = member;
    }
    observer = node_->observer;
  }
  if (observer) observer(member);
}

void Module::remove(std::string_view name) const {
  const std::scoped_lock lock(node_->mutex);
  const auto entry = node_->positions.extract(std::string(name));
  if (entry.empty()) return;
  node_->members.erase(node_->members.begin() + static_cast<ptrdiff_t>(entry.mapped()));
  for (auto& [other, position] : node_->positions) position -= position > entry.mapped() ? 1 : 0;
}

std::vector<Module::Member> Module::members() const {
  const std::scoped_lock lock(node_->mutex);
  return node_->members;
}

std::optional<Module::Member> Module::find(std::string_view name) const {
  const std::scoped_lock lock(node_->mutex);
  const auto position = node_->positions.find(std::string(name));
  if (position == node_->positions.end()) return std::nullopt;
  return node_->members[position->second];
}

Variable Module::variable(std::string_view path) const {
  if (Variable found = variable_at(*this, path); found.defined()) return found;
  throw not_found("the module has no variable '{}'; a layer makes its own in its first call", path);
}

std::vector<Module::Member> Module::named_variables() const {
  Walk walk;
  walk.visit(*this, "");
  return std::move(walk.found);
}

std::vector<Variable> Module::variables() const {
  std::vector<Variable> all;
  for (const Member& member : named_variables()) all.push_back(member.variable);
  return all;
}

std::vector<Variable> Module::trainable_variables() const {
  std::vector<Variable> all = variables();
  std::erase_if(all, [](const Variable& variable) { return !variable.trainable(); });
  return all;
}

void Module::observe(Observer observer) const {
  const std::scoped_lock lock(node_->mutex);
  node_->observer = std::move(observer);
}

std::shared_ptr<const Module::Role> Module::role() const {
  const std::scoped_lock lock(node_->mutex);
  return node_->role;
}

void Module::set_role(std::shared_ptr<const Role> role) const {
  const std::scoped_lock lock(node_->mutex);
  node_->role = std::move(role);
}

}  // namespace brook
