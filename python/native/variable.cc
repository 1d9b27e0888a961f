#include "brook/variable.h"

#include "graph/tensor_key.h"
#include "native/areas.h"

namespace brook::python {
namespace {

Variable make(const Tensor& initial, std::string name, bool trainable, nb::handle shape,
              nb::handle constraint, bool use_resource) {
  VariableOptions options = {
      .name = std::move(name), .trainable = trainable, .use_resource = use_resource};
  if (!shape.is_none()) options.shape = to_shape(shape);
  if (!constraint.is_none()) options.constraint = tensor_map(constraint);
  return Variable(Operand(initial, user_location()), options);
}

void change(const Variable& variable, std::string_view how, const Tensor& value,
            const std::optional<Tensor>& rows) {
  const Operand x(value, user_location());
  const Unlocked unlocked;
  if (how == "assign") return rows ? variable.scatter_update(*rows, x) : variable.assign(x);
  if (how == "add") return rows ? variable.scatter_add(*rows, x) : variable.assign_add(x);
  return rows ? variable.scatter_sub(*rows, x) : variable.assign_sub(x);
}

}  // namespace

std::function<Tensor(const Tensor&)> tensor_map(nb::handle function) {
  return [held = Shared(function)](const Tensor& x) {
    const nb::gil_scoped_acquire gil;
    return convert(held.get()(x));
  };
}

void bind_variable(nb::module_& m) {
  nb::class_<Variable>(m, "Variable")
      .def_prop_ro("name", &Variable::name)
      .def_prop_ro("dtype", &Variable::dtype)
      .def_prop_ro("shape", &Variable::shape)
      .def_prop_ro("trainable", &Variable::trainable)
      .def_prop_ro("handle", &Variable::handle)
      .def_prop_ro("unwatched_handle", &Variable::unwatched_handle)
      .def_prop_ro("is_resource", [](const Variable& v) { return v.options().use_resource; })
      .def_prop_ro("key", [](const Variable& v) { return TensorKey::Hash()(v.unwatched_handle()); })
      .def("change", change, nb::arg(), nb::arg(), nb::arg().none())
      .def("gather",
           [](const Variable& v, const Tensor& rows) { return v.gather({rows, user_location()}); })
      .def("read", [](const Variable& v) { return v.read(user_location()); });
  m.def("make_variable", make, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
        nb::arg());
}

}  // namespace brook::python
