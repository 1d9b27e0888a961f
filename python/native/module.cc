#include "brook/threads.h"
#include "cli/program.h"
#include "native/areas.h"

namespace brook::python {

nb::handle package_object(const char* module, const char* name) {
  const std::string path = std::string("tensorbrook.") + module;
  return nb::object(nb::module_::import_(path.c_str()).attr(name)).release();
}

Shared::Shared(nb::handle object)
    : object_(object.inc_ref().ptr(), [](PyObject* held) {
        if (!nb::is_alive() || Py_IsInitialized() == 0) return;
        if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(held);
      }) {}

namespace {

int run_command(std::vector<std::string> words) {
  std::vector<char*> argv;
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  return cli::run_program(static_cast<int>(argv.size()), argv.data());
}

}  // namespace
}  // namespace brook::python

NB_MODULE(_core, m) {
  using namespace brook::python;
  nb::set_leak_warnings(false);  // What `package_object` finds is kept on purpose.
  m.attr("version") = BROOK_VERSION;
  m.def("run_command", run_command);
  m.def("set_num_threads", brook::set_num_threads);
  m.def("num_threads", brook::num_threads);
  nb::class_<Scope>(m, "Scope")
      .def("__enter__", [](const Scope&) {})
      .def("__exit__", [](Scope& scope, const nb::args&) { scope.held.reset(); });

  bind_errors(m);
  bind_tensor(m);
  bind_arrays(m);
  bind_convert(m);
  bind_ops(m);
  bind_compound_ops(m);
  bind_einsum(m);
  bind_graph(m);
  bind_variable(m);
  bind_gradients(m);
  bind_structure(m);
  bind_function(m);
  bind_control_flow(m);
  bind_composite_ops(m);
  bind_sessions(m);
  bind_variable_scopes(m);
  bind_saving(m);
  bind_datasets(m);
  bind_layers(m);
  bind_training(m);
  bind_distribute(m);
}
