#pragma once

// Which variables of a TensorFlow 2 SavedModel are trainable.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/saved_model.h"

namespace brook::io {

// One node of the object graph. The first is the root.
struct SavedObject {
  std::map<std::string, int> children;
  std::optional<std::string> variable_name;  // Set if the object is a variable.
  bool trainable = false;
};

// Sets `trainable` in each of `model.variables` that is one of `objects`.
void mark_trainable(const std::vector<SavedObject>& objects, SavedModel& model);

}  // namespace brook::io
