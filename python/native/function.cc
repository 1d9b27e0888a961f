// `tf.function`'s traces. `_core.Function` is a TreeFunction, `_core.Trace` a ConcreteFunction.

#include "brook/function.h"

#include "api/traced_function.h"
#include "native/areas.h"
#include "native/graph.h"
#include "native/structure.h"

namespace brook::python {
namespace {

// Python programs make a trace for each value of a number more readily than C++ ones do.
constexpr int kMaxTraces = 1024;

// `weak_body` is a weak reference, since the body leads back to the holder of this function.
void construct(TreeFunction* self, nb::handle weak_body, std::string name, nb::handle signature) {
  FunctionOptions options = {.name = std::move(name), .max_traces = kMaxTraces};
  if (!signature.is_none()) {
    options.input_signature.emplace();
    for (const nb::handle spec : signature) options.input_signature->push_back(spec_from(spec));
  }
  const auto body = [held = Shared(weak_body)](const Tree& arguments) {
    const nb::gil_scoped_acquire gil;
    return tree_from(held.get()()(to_python(arguments)));
  };
  new (self) TreeFunction(body, options);
}

// What goes wrong here is a mistake in the program, not in a run.
ConcreteFunction find_or_trace(const TreeFunction& function, const TypeSpec& parameters) {
  try {
    return function.concrete_function(parameters);
  } catch (const Error& error) {
    const nb::gil_scoped_acquire gil;
    const bool is_misfit = error.code() == StatusCode::kInvalidArgument;
    throw_python(is_misfit ? PyExc_TypeError : PyExc_ValueError, std::string(error.message()));
  }
}

nb::object call(const TreeFunction& function, nb::handle arguments) {
  const Tree given = tree_from(arguments);
  Tree result;
  {
    const Unlocked unlocked;
    result = find_or_trace(function, TypeSpec::of(given))(given);
  }
  return to_python(result);
}

nb::object call_trace(const ConcreteFunction& trace, nb::handle arguments) {
  const Tree given = tree_from(arguments);
  if (const TypeSpec spec = TypeSpec::of(given); !trace.parameters().is_compatible_with(spec)) {
    throw_python(PyExc_TypeError, "the concrete function takes " + trace.parameters().to_string() +
                                      ", but got " + spec.to_string());
  }
  Tree result;
  {
    const Unlocked unlocked;
    result = trace(given);
  }
  return to_python(result);
}

nb::list nodes_of(const ConcreteFunction& trace) {
  nb::list nodes;
  for (Node* node : trace.flat().impl().function->body().graph->nodes())
    nodes.append(NodeHandle(*node));
  return nodes;
}

}  // namespace

void bind_function(nb::module_& m) {
  m.def("trace", [](nb::handle body, const std::string& name) {
    return ConcreteFunction::trace([&](const Tree&) { return tree_from(body()); },
                                   TypeSpec::tuple({}), name);
  });
  nb::class_<ConcreteFunction>(m, "Trace")
      .def("call", call_trace)
      .def("parameters",
           [](const ConcreteFunction& trace) { return to_python(trace.parameters()); })
      .def("result", [](const ConcreteFunction& trace) { return to_python(trace.result()); })
      .def("captures", [](const ConcreteFunction& trace) { return trace.flat().impl().captures; })
      .def("nodes", nodes_of);
  nb::class_<TreeFunction>(m, "Function")
      .def("__init__", construct, nb::arg(), nb::arg(), nb::arg().none())
      .def("call", call)
      .def("trace_count", &TreeFunction::trace_count)
      .def("trace_for",
           [](const TreeFunction& function, nb::handle parameters) {
             const TypeSpec spec = spec_from(parameters);
             const Unlocked unlocked;
             return find_or_trace(function, spec);
           })
      .def("traces", &TreeFunction::concrete_functions, nb::call_guard<Unlocked>());
}

}  // namespace brook::python
