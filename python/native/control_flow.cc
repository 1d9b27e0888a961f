// Loops and branches whose parts are Python callables, and the op that calls Python from a graph.

#include "brook/structured_flow.h"
#include "graph/apply.h"
#include "graph/op_def.h"
#include "native/areas.h"
#include "native/structure.h"

namespace brook::python {
namespace {

detail::TreeMap on_trees(nb::handle function) {
  return [function](const Tree& x) { return tree_from(function(to_python(x))); };
}

nb::object loop(nb::handle condition, nb::handle body, nb::handle initial, nb::handle invariant,
                const std::optional<Tensor>& limit) {
  const StructuredWhileOptions options = {spec_from(invariant), limit};
  const auto test = [&](const Tree& state) { return convert(condition(to_python(state))); };
  return to_python(detail::loop_on_trees(test, on_trees(body), tree_from(initial), options));
}

nb::object branch(const Tensor& selector, nb::handle callables) {
  std::vector<std::function<Tree()>> branches;
  for (const nb::handle one : callables) branches.emplace_back([one] { return tree_from(one()); });
  return to_python(
      detail::branch_on_trees({selector, user_location()}, selector.dtype(), branches));
}

nb::object map_rows(nb::handle function, nb::handle batch) {
  return to_python(detail::map_on_trees(on_trees(function), tree_from(batch)));
}

nb::object scan_rows(nb::handle function, nb::handle batch, nb::handle initial, bool reverse) {
  const auto step = [&](const Tree& state, const Tree& row) {
    return tree_from(function(to_python(state), to_python(row)));
  };
  return to_python(detail::scan_on_trees(step, tree_from(batch), tree_from(initial),
                                         reverse ? Direction::kReverse : Direction::kForward));
}

// From a list of tensors to a list of tensors. A graph holds it as it holds a variable.
struct Callback : Object {
  static constexpr std::string_view kKind = "Python function";
  explicit Callback(nb::handle held) : function(held) {}
  std::string_view kind() const override { return kKind; }

  Shared function;
};

void call_python(KernelContext& c) {
  Tensors inputs;
  for (int i = 1; i < c.num_inputs(); ++i) inputs.push_back(to_tensor(c.input(i)));
  const nb::gil_scoped_acquire gil;
  try {
    const nb::object results = c.input(0).object<Callback>().function.get()(inputs);
    for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, value_of(require_tensor(results[i])));
  } catch (nb::python_error& error) {
    rethrow_as_error(error);
  }
}

void register_python_op() {
  // The registry is const for its readers; at import there are none yet.
  const_cast<OpRegistry&>(op_registry())
      .add("_PyFunction")
      .input("function: resource")
      .input("input: Tin")
      .output("output: Tout")
      .attr("Tin: list(type) >= 0")
      .attr("Tout: list(type) >= 0")
      .stateful()
      .shape([](ShapeContext&) {})
      .kernel(call_python)
      .not_differentiable();
}

}  // namespace

void bind_control_flow(nb::module_& m) {
  register_python_op();
  m.def("callback", [](nb::handle function) {
    return to_tensor(Value::handle(DType::kResource, std::make_shared<Callback>(function)));
  });
  m.def("loop", loop, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  m.def("branch", branch);
  m.def("map_rows", map_rows);
  m.def("scan_rows", scan_rows);
}

}  // namespace brook::python
