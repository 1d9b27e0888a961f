// Tensors, dtypes and shapes as Python objects.

#include <algorithm>
#include <array>

#include "core/errors.h"
#include "graph/apply.h"
#include "graph/tensor_key.h"
#include "native/areas.h"
#include "native/arrays.h"

namespace brook::python {
namespace {

// The base class of `tf.Tensor`.
struct TensorBase {
  Tensor tensor;
};
PyTypeObject* base_class = nullptr;

constexpr int kDTypeLimit = static_cast<int>(DType::kUInt64) + 1;

// The one `tf.DType` for each number; null for the numbers of dtypes that we lack.
const std::array<PyObject*, kDTypeLimit>& dtype_objects() {
  static const auto table = [] {
    std::array<PyObject*, kDTypeLimit> all = {};
    for (const auto [number, dtype] :
         nb::borrow<nb::dict>(package_object("dtypes", "_BY_NUMBER"))) {
      all.at(nb::cast<int>(number)) = dtype.ptr();
    }
    return all;
  }();
  return table;
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  if (const Tensor* tensor = tensor_in(self)) return fill_buffer(self, *tensor, view, flags);
  PyErr_SetString(PyExc_BufferError, "the tensor was not made by an op or by tf.constant");
  return -1;
}

nb::object strings_of(const Tensor& tensor) {
  nb::list items;
  for (const std::string& text : tensor.values<std::string>()) {
    items.append(nb::bytes(text.data(), text.size()));
  }
  return items;
}

}  // namespace

const Tensor* tensor_in(nb::handle object) {
  if (PyObject_TypeCheck(object.ptr(), base_class) == 0) return nullptr;
  return nb::inst_ready(object) ? &nb::inst_ptr<TensorBase>(object)->tensor : nullptr;
}

const Tensor& require_tensor(nb::handle object) {
  if (const Tensor* tensor = tensor_in(object)) return *tensor;
  throw_python(PyExc_TypeError, format("expected a Tensor, got {}", nb::inst_name(object).c_str()));
}

nb::object wrap(Tensor tensor) {
  static const nb::handle eager = package_object("_tensor", "EagerTensor");
  static const nb::handle symbolic = package_object("_tensor", "SymbolicTensor");
  if (!tensor.defined()) return nb::none();
  nb::object object = nb::inst_alloc(tensor.is_symbolic() ? symbolic : eager);
  new (nb::inst_ptr<TensorBase>(object)) TensorBase{std::move(tensor)};
  nb::inst_mark_ready(object);
  return object;
}

nb::object wrap(DType dtype) {
  const int number = static_cast<int>(dtype);
  if (number > 0 && number < kDTypeLimit && dtype_objects()[number] != nullptr) {
    return nb::borrow(dtype_objects()[number]);
  }
  throw_python(PyExc_TypeError, format("Tensorbrook lacks TensorFlow's dtype number {}", number));
}

nb::object wrap(const PartialShape& shape) {
  static const nb::handle make = package_object("_shape", "from_checked");
  if (!shape.has_rank()) return make(nb::none());
  nb::list sizes;
  for (const int64_t size : shape.dims()) sizes.append(size < 0 ? nb::none() : nb::cast(size));
  return make(nb::tuple(sizes));
}

DType to_dtype(nb::handle object) {
  static const nb::handle as_dtype = package_object("dtypes", "as_dtype");
  const auto& all = dtype_objects();
  const auto* found = std::ranges::find(all, object.ptr());
  if (found == all.end()) found = std::ranges::find(all, as_dtype(object).ptr());
  return static_cast<DType>(found - all.begin());
}

PartialShape to_shape(nb::handle object) {
  static const nb::handle sizes_of = package_object("_shape", "sizes_of");
  const nb::object sizes = sizes_of(object);
  if (sizes.is_none()) return PartialShape::unknown();
  Shape dims;
  for (const nb::handle size : sizes)
    dims.push_back(size.is_none() ? kUnknown : nb::cast<int64_t>(size));
  return dims;
}

void bind_tensor(nb::module_& m) {
  static const std::array<PyType_Slot, 3> slots = {{
      {Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
      {Py_bf_releasebuffer, reinterpret_cast<void*>(release_buffer)},
      {0, nullptr},
  }};
  const nb::handle base =
      nb::class_<TensorBase>(m, "TensorBase", nb::type_slots(slots.data()),
                             nb::is_weak_referenceable())
          .def_prop_ro("dtype", [](const TensorBase& x) { return x.tensor.dtype(); })
          .def_prop_ro("shape", [](const TensorBase& x) { return x.tensor.static_shape(); })
          .def_prop_ro("ndim", [](const TensorBase& x) {
            return x.tensor.rank() < 0 ? nb::none() : nb::cast(x.tensor.rank());
          });
  base_class = reinterpret_cast<PyTypeObject*>(base.ptr());
  m.def("strings_of", strings_of);
  m.def("same_tensor",
        [](const Tensor& a, const Tensor& b) { return TensorKey(a) == TensorKey(b); });
  m.def("tensor_hash", [](const Tensor& x) { return TensorKey::Hash()(x); });
  m.def("static_value", [](const Tensor& x) {
    Value value = static_value(x);
    return value.defined() ? to_tensor(std::move(value)) : Tensor();
  });
}

}  // namespace brook::python
