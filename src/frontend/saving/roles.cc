// Assets, classes, and finding the members of a loaded object.

#include "frontend/saving/roles.h"

#include "core/errors.h"
#include "io/files.h"

namespace brook {

Asset::Asset(const std::string& path) {
  set_role(std::make_shared<AssetRole>(io::resolve_path(path)));
}

std::optional<Asset> Asset::from(const Module& module) {
  return role_of<AssetRole>(module) ? std::optional(Asset(module)) : std::nullopt;
}

Tensor Asset::path() const { return role_of<AssetRole>(*this)->path.tensor(); }

namespace saved_model {
namespace {

Error no_such_member(const Module& module, std::string_view kind, std::string_view name,
                     bool (*is_of_kind)(const Module&)) {
  std::vector<std::string> names;
  for (const Module::Member& member : module.members()) {
    if (member.module && is_of_kind(*member.module)) names.push_back(member.name);
  }
  return not_found("the object has no {} '{}'; it has {}", kind, name, names);
}

SavedFunction find_function(const Module& module, std::string_view kind, std::string_view name) {
  if (const auto member = module.find(name); member && member->module) {
    if (const auto function = SavedFunction::from(*member->module)) return *function;
  }
  throw no_such_member(module, kind, name,
                       [](const Module& other) { return SavedFunction::from(other).has_value(); });
}

}  // namespace

void set_class(const Module& module, const ObjectClass& object_class) {
  if (module.role() != nullptr && role_of<ClassRole>(module) == nullptr) {
    throw invalid_argument("only a plain module can have a class, not a function or an asset");
  }
  module.set_role(std::make_shared<ClassRole>(object_class));
}

ObjectClass class_of(const Module& module) {
  const auto role = role_of<ClassRole>(module);
  return role != nullptr ? role->object_class : ObjectClass();
}

Object Object::object(std::string_view name) const {
  if (const auto member = find(name); member && member->module) return Object(*member->module);
  throw no_such_member(*this, "object", name, [](const Module&) { return true; });
}

SavedFunction Object::function(std::string_view name) const {
  return find_function(*this, "function", name);
}

SavedFunction Object::signature(std::string_view name) const {
  const auto all = find(kSignatures);
  return find_function(all && all->module ? *all->module : Module(), "signature", name);
}

}  // namespace saved_model
}  // namespace brook
