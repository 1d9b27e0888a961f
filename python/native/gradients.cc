#include "native/gradients.h"

#include "brook/gradients.h"
#include "native/areas.h"

namespace brook::python {
namespace {

nb::handle slices_class() {
  static const nb::handle type = package_object("_indexed_slices", "IndexedSlices");
  return type;
}

// None is an undefined tensor.
Tensors optional_tensors(nb::handle items) {
  Tensors tensors;
  for (const nb::handle item : items) tensors.push_back(item.is_none() ? Tensor() : convert(item));
  return tensors;
}

// From `tape`, or from the current graph if that is null.
nb::list differentiate(GradientTape* tape, const Tensors& targets, const Tensors& sources,
                       nb::handle seeds, bool unconnected_is_zero, const std::string& name) {
  const GradientOptions options = {optional_tensors(seeds), unconnected_is_zero, name};
  std::vector<Gradient> found;
  {
    const Unlocked unlocked;
    found = tape != nullptr ? tape->gradients(targets, sources, options)
                            : gradients(targets, sources, options);
  }
  nb::list results;
  for (const Gradient& gradient : found) results.append(from_gradient(gradient));
  return results;
}

Tensors with_gradient(const Tensors& inputs, const Tensors& results, nb::handle backward) {
  const TensorFunction gradient = [held = Shared(backward)](const Tensors& arrived) {
    const nb::gil_scoped_acquire gil;
    try {
      return optional_tensors(held.get()(arrived));
    } catch (nb::python_error& error) {
      rethrow_as_error(error);
    }
  };
  return custom_gradient([&](const Tensors&) { return CustomGradient{results, gradient}; }, inputs);
}

}  // namespace

nb::object from_gradient(const Gradient& gradient) {
  if (!gradient.is_sparse()) return wrap(gradient.dense());
  const IndexedSlices& slices = gradient.slices();
  return slices_class()(slices.values, slices.indices, slices.dense_shape);
}

Gradient to_gradient(nb::handle object) {
  if (object.is_none()) return {};
  if (!nb::isinstance(object, slices_class())) return convert(object);
  const Tensors parts = optional_tensors(
      nb::make_tuple(object.attr("values"), object.attr("indices"), object.attr("dense_shape")));
  return IndexedSlices{parts[0], parts[1], parts[2]};
}

void bind_gradients(nb::module_& m) {
  nb::class_<GradientTape>(m, "Tape")
      .def("__init__",
           [](GradientTape* self, bool watch_variables) {
             // One call of Python's `jacobian` may be several here, so Python counts the calls.
             new (self) GradientTape({.persistent = true, .watch_variables = watch_variables});
           })
      .def("watch", [](GradientTape& tape, const Tensor& x) { tape.watch(x); })
      .def("watched_variables", &GradientTape::watched_variables)
      .def("pause", &GradientTape::pause)
      .def("resume", &GradientTape::resume)
      .def("jacobian", [](GradientTape& tape, const Tensor& target, const Tensor& source) {
        const Unlocked unlocked;
        return tape.jacobian(target, source);
      });
  m.def("gradients", differentiate, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
        nb::arg());
  m.def("with_gradient", with_gradient);
}

}  // namespace brook::python
