#pragma once

#include "graph/op_def.h"
#include "native/binding.h"

namespace brook::python {

// Raises TypeError, and names the attr, if `value` is of another kind.
AttrValue to_attr(const AttrDef& attr, nb::handle value);
// Strings come as bytes, and a function as its name.
nb::object from_attr(const AttrValue& value);

}  // namespace brook::python
