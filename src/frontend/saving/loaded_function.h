#pragma once

#include <vector>

#include "brook/saved_model.h"
#include "io/stored_objects.h"

namespace brook {

// What the objects of a SavedModel have become, by their numbers.
struct LoadedObjects {
  const std::vector<Module::Member>& members;
  const Tensors& tensors;  // What stands for each in a function; undefined if nothing can.

  // Throws kDataLoss.
  Tensors captures(const io::StoredTrace& trace) const;
};

// A trace whose arguments are of a type that the library lacks is left out. Bodies are read only
// when they are first called.
SavedFunction load_function(const io::StoredObject& function, const LoadedObjects& objects,
                            const saved_model::LoadOptions& options);

}  // namespace brook
