#pragma once

// Python's nested values as trees, and its nested `tf.TypeSpec`s as C++ ones. `_records.py` is the
// other half.

#include "brook/tree.h"
#include "native/binding.h"

namespace brook::python {

// Numbers and strings are static values, NumPy's arrays tensors, and an object of an unknown class
// is opaque. `_structure.as_tensors` makes tensors of them beforehand.
Tree tree_from(nb::handle value);
// A tensor, or a composite one, among the specs stands for its own spec.
TypeSpec spec_from(nb::handle spec);

nb::object to_python(const Tree& tree);
nb::object to_python(const TypeSpec& spec);

// The type of the Python class that has this name and these fields; null if there is none.
ExtensionTypePtr find_python_type(const std::string& name, const std::vector<std::string>& fields);

}  // namespace brook::python
