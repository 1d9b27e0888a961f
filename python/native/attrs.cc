#include "native/attrs.h"

#include "core/errors.h"
#include "graph/attr_kind.h"
#include "graph/function.h"

namespace brook::python {
namespace {

using Kind = AttrValue::Kind;

int64_t to_int(nb::handle value) {
  const int64_t number = PyLong_AsLongLong(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return number;
}

float to_float(nb::handle value) {
  const double number = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return static_cast<float>(number);
}

bool to_bool(nb::handle value) { return static_cast<bool>(nb::bool_(value)); }
Tensor to_constant(nb::handle value) { return convert(value); }

template <class T>
AttrValue read(bool is_list, nb::handle value, T (*read_one)(nb::handle)) {
  if (!is_list) return read_one(value);
  std::vector<T> items;
  for (const nb::handle item : value) items.push_back(read_one(item));
  return items;
}

nb::object item_of(const AttrValue& value, int i) {
  const bool list = value.is_list();
  switch (value.kind()) {
    case Kind::kInt:
      return nb::cast(list ? value.as_ints()[i] : value.as_int());
    case Kind::kFloat:
      return nb::cast(list ? value.as_floats()[i] : value.as_float());
    case Kind::kBool:
      return nb::bool_(list ? value.as_bools()[i] : value.as_bool());
    case Kind::kString: {
      const std::string& text = list ? value.as_strings()[i] : value.as_string();
      return nb::bytes(text.data(), text.size());
    }
    case Kind::kType: {
      const DType dtype = list ? value.as_types()[i] : value.as_type();
      return dtype == DType::kInvalid ? nb::none() : wrap(dtype);
    }
    case Kind::kShape:
      return wrap(list ? value.as_shapes()[i] : value.as_shape());
    case Kind::kTensor:
      return wrap(list ? value.as_tensors()[i] : value.as_tensor());
    default: {
      const FunctionPtr& function = list ? value.as_functions()[i] : value.as_function();
      return function == nullptr ? nb::none() : nb::cast(function->name());
    }
  }
}

}  // namespace

AttrValue to_attr(const AttrDef& attr, nb::handle value) {
  try {
    switch (attr.kind) {
      case Kind::kInt:
        return read(attr.is_list, value, to_int);
      case Kind::kFloat:
        return read(attr.is_list, value, to_float);
      case Kind::kBool:
        return read(attr.is_list, value, to_bool);
      case Kind::kString:
        return read(attr.is_list, value, to_bytes);
      case Kind::kType:
        return read(attr.is_list, value, to_dtype);
      case Kind::kShape:
        return read(attr.is_list, value, to_shape);
      case Kind::kTensor:
        return read(attr.is_list, value, to_constant);
      default:
        throw_python(PyExc_NotImplementedError,
                     format("attr '{}' is a function; use tf.function, tf.cond or tf.while_loop",
                            attr.name));
    }
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  throw_python(PyExc_TypeError,
               format("expected {} for argument '{}', got {}",
                      attr_kind_name(attr.kind, attr.is_list), attr.name, nb::repr(value).c_str()));
}

nb::object from_attr(const AttrValue& value) {
  if (!value.is_list()) return item_of(value, 0);
  nb::list items;
  for (int i = 0; i < value.size(); ++i) items.append(item_of(value, i));
  return items;
}

}  // namespace brook::python
