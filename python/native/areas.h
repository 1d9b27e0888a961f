#pragma once

// Each adds one area to the module. python/tensorbrook/_core/*.pyi describe what they add.

#include "native/binding.h"

namespace brook::python {

void bind_errors(nb::module_& m);
void bind_tensor(nb::module_& m);
void bind_arrays(nb::module_& m);
void bind_convert(nb::module_& m);
void bind_ops(nb::module_& m);
void bind_compound_ops(nb::module_& m);
void bind_einsum(nb::module_& m);
void bind_graph(nb::module_& m);
void bind_variable(nb::module_& m);
void bind_gradients(nb::module_& m);
void bind_structure(nb::module_& m);
void bind_function(nb::module_& m);
void bind_control_flow(nb::module_& m);
void bind_composite_ops(nb::module_& m);
void bind_sessions(nb::module_& m);
void bind_variable_scopes(nb::module_& m);
void bind_saving(nb::module_& m);
void bind_datasets(nb::module_& m);
void bind_layers(nb::module_& m);
void bind_training(nb::module_& m);
void bind_distribute(nb::module_& m);

}  // namespace brook::python
