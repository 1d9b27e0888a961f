#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/variable.h"

namespace brook {

/// An object that holds variables and other modules under names. Layers, optimizers and variable
/// stores are modules; checkpoints and SavedModels find variables by the path of names to them.
///
///     struct Net : Module {
///       nn::Dense hidden = add("hidden", nn::Dense(64));   // "hidden/kernel", "hidden/bias"
///       Variable scale = add("scale", Variable(1.f));
///     };
///
/// A module is a handle: copies share the members, also those added later, and so does a copy that
/// is sliced to `Module`. Any thread may use it. A module that holds itself is never freed.
class BROOK_API Module {
 public:
  struct Member;

  Module();
  // No moves, which would leave a handle to nothing.
  Module(const Module&);
  Module& operator=(const Module&);
  ~Module();

  /// Holds a variable or a module under `name`, in place of what had that name, and returns it.
  Variable add(const std::string& name, const Variable& variable) const;
  template <class M>
    requires std::is_base_of_v<Module, M>
  M add(const std::string& name, M child) const {
    add_child(name, child);
    return child;
  }
  /// Does nothing if there is no such member.
  void remove(std::string_view name) const;

  /// What it holds directly, in the order in which that was added.
  std::vector<Member> members() const;
  std::optional<Member> find(std::string_view name) const;
  /// The variable at a path such as "hidden/kernel". Throws `kNotFound`.
  Variable variable(std::string_view path) const;

  /// Its own variables, then those of each child in turn; one that is held twice is listed once.
  std::vector<Variable> variables() const;
  std::vector<Variable> trainable_variables() const;
  /// The same variables, each with its path as its name.
  std::vector<Member> named_variables() const;

  /// For the library's own use. Has `observer` called with each member that is added from now on,
  /// in place of any earlier one: a checkpoint so reaches what a layer makes in its first call.
  using Observer = std::function<void(const Member&)>;
  void observe(Observer observer) const;

  /// For the library's own use. What it stands for in a SavedModel, such as a function or an asset;
  /// null for a plain module.
  struct Role;
  std::shared_ptr<const Role> role() const;
  void set_role(std::shared_ptr<const Role> role) const;

  /// The same for all copies of a module, and for no other module while one of them lives.
  const void* id() const { return node_.get(); }

 private:
  struct Node;
  void add_child(const std::string& name, const Module& child) const;
  void add_member(const Member& member) const;

  std::shared_ptr<Node> node_;
};

/// Either a variable or a module.
struct Module::Member {
  std::string name;
  Variable variable = {};
  std::optional<Module> module = {};
};

}  // namespace brook
