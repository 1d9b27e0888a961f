#pragma once

#include "brook/gradient.h"
#include "native/binding.h"

namespace brook::python {

// Between a Gradient and None, a tensor or a `tf.IndexedSlices`.
nb::object from_gradient(const Gradient& gradient);
Gradient to_gradient(nb::handle object);

}  // namespace brook::python
