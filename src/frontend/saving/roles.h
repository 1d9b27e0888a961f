#pragma once

// What a module may stand for, other than a holder of members.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/saved_model.h"
#include "graph/asset_path.h"

namespace brook {

struct Module::Role {
  virtual ~Role() = default;
};

struct FunctionRole : Module::Role {
  std::optional<TreeFunction> source;    // Which can make more traces.
  std::vector<ConcreteFunction> traces;  // If there is no source.
  std::vector<SavedFunction::Parameter> parameters;
};

struct AssetRole : Module::Role {
  explicit AssetRole(const std::string& file) : path(file) {}
  AssetPath path;
};

// A loaded constant, or the handle of a loaded table.
struct TensorRole : Module::Role {
  explicit TensorRole(Tensor value) : tensor(std::move(value)) {}
  Tensor tensor;
};

namespace saved_model {

// What a binding needs to revive an object. TensorFlow makes a list of "trackable_list_wrapper",
// whose members are "0", "1"..., and a dict of "trackable_dict_wrapper".
struct ObjectClass {
  std::string identifier = "_generic_user_object";
  std::string metadata = {};
};
void set_class(const Module& module, const ObjectClass& object_class);
ObjectClass class_of(const Module& module);

}  // namespace saved_model

struct ClassRole : Module::Role {
  explicit ClassRole(saved_model::ObjectClass value) : object_class(std::move(value)) {}
  saved_model::ObjectClass object_class;
};

// Null if `module` has another role, or none.
template <class Role>
std::shared_ptr<const Role> role_of(const Module& module) {
  return std::dynamic_pointer_cast<const Role>(module.role());
}

// The member of the root that holds the signatures, and its class.
inline constexpr std::string_view kSignatures = "signatures";
inline constexpr std::string_view kSignaturesClass = "signature_map";
// The name of the extension type that `pack_keywords` makes.
inline constexpr std::string_view kKeywordsType = "brook.Keywords";
// Starts the name of an extension type that stands for one of Python's named tuples.
inline constexpr std::string_view kNamedTuplePrefix = "namedtuple.";

// Keyword-only arguments, as the last parameter of a trace.
Tree pack_keywords(const SavedFunction::Keywords& keywords);

inline bool is_keywords(const Structure& item) {
  return item.kind() == Structure::Kind::kExtension && item.type()->name() == kKeywordsType;
}

}  // namespace brook
