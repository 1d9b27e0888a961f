#pragma once

// The object graph of a checkpoint, which says where in a tree of objects each tensor belongs.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/checkpoint/reader.h"
#include "io/checkpoint/writer.h"

namespace brook::io {

// The attribute under which a variable keeps its value.
inline constexpr std::string_view kVariableValue = "VARIABLE_VALUE";

// What one object holds by name. `object` is a place in the list of objects, whose first is the
// root.
struct ObjectEdge {
  std::string name;
  int object = 0;
};

// A variable that one of TensorFlow's older optimizers keeps for another variable.
struct SlotEdge {
  std::string name;
  int original = 0;
  int object = 0;
};

struct CheckpointObject {
  std::vector<ObjectEdge> children = {};
  std::vector<SlotEdge> slots = {};
  std::map<std::string, std::string, std::less<>> keys = {};  // Of its tensors, by attribute.
  std::string variable_name = {};
};

// Throws kDataLoss unless each edge ends at one of `count` objects.
void check_edges(std::span<const ObjectEdge> children, std::span<const SlotEdge> slots, int count);

// Empty for a checkpoint that was saved by name. Throws kDataLoss.
std::vector<CheckpointObject> read_objects(const CheckpointReader& reader);

// Sets the key of each object that `is_variable`: the shortest path to it from the root, as in
// "hidden/kernel/.ATTRIBUTES/VARIABLE_VALUE".
void assign_keys(std::vector<CheckpointObject>& objects, const std::vector<bool>& is_variable);

// Adds the graph itself to a checkpoint.
void write_objects(std::span<const CheckpointObject> objects, CheckpointWriter& writer);

}  // namespace brook::io
