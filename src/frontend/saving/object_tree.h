#pragma once

// A module and all that it holds as a numbered list, the form that files have.

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "brook/module.h"
#include "graph/tensor_key.h"
#include "io/checkpoint/objects.h"

namespace brook {

class ObjectTree {
 public:
  // A module, a variable, or neither: an object that only a SavedModel has.
  struct Object {
    std::string path;  // The shortest, for errors.
    std::optional<Module> module = {};
    Variable variable = {};
    std::vector<io::ObjectEdge> children = {};
  };

  // The root is object 0. What is held twice is listed once.
  explicit ObjectTree(const Module& root);

  int size() const { return static_cast<int>(objects_.size()); }
  const Object& operator[](int object) const { return objects_[object]; }
  // The variable behind a handle.
  std::optional<int> find(const Tensor& handle) const;
  // Gives `parent` a new child, in place of one of that name, and returns its number.
  int add(int parent, const std::string& name, const Variable& variable = {});
  // Adds an object that is no one's child.
  int add_detached();

  // The objects as a checkpoint describes them, with the key of each variable.
  std::vector<io::CheckpointObject> describe() const;
  // Writes the present values.
  void write_checkpoint(const std::string& prefix) const;

 private:
  void add_member(int parent, const Module::Member& member);
  std::string path_of(int parent, const std::string& name) const;

  std::vector<Object> objects_;
  std::unordered_map<const void*, int> modules_;
  std::unordered_map<TensorKey, int, TensorKey::Hash> variables_;
};

}  // namespace brook
