// Python's numbers and strings, and nested lists of them, as tensors. `_convert.py` does the rest.

#include <algorithm>

#include "compute/cast.h"
#include "core/errors.h"
#include "graph/apply.h"
#include "graph/tensor_impl.h"
#include "graph/trace.h"
#include "native/areas.h"

namespace brook::python {
namespace {

// Each kind of number converts to those after it.
enum class Kind { kEmpty, kBool, kInt, kFloat, kComplex, kString, kOther };

constexpr int kMaxDepth = 254;

bool is_sequence(PyObject* object) { return PyList_Check(object) || PyTuple_Check(object); }

// NumPy's scalars, some of which are subclasses of these, have a dtype of their own.
Kind kind_of(PyObject* object) {
  if (PyFloat_CheckExact(object)) return Kind::kFloat;
  if (PyBool_Check(object)) return Kind::kBool;
  if (PyLong_Check(object)) return Kind::kInt;
  if (PyUnicode_Check(object) || PyBytes_Check(object)) return Kind::kString;
  return PyComplex_CheckExact(object) ? Kind::kComplex : Kind::kOther;
}

// The leaves of nested lists. Nothing here runs Python code, so the lists cannot change meanwhile.
class Literal {
 public:
  explicit Literal(PyObject* value) {
    for (PyObject* first = value; is_sequence(first); first = PySequence_Fast_GET_ITEM(first, 0)) {
      if (shape_.rank() == kMaxDepth)
        throw_python(PyExc_ValueError, "the lists are nested too deep");
      shape_.push_back(PySequence_Fast_GET_SIZE(first));
      if (shape_.back() == 0) break;
    }
    collect(value, 0);
  }

  bool is_plain() const { return kind_ != Kind::kOther; }

  Value to_value(DType dtype) const {
    if (is_ragged_) {
      throw_python(PyExc_ValueError,
                   "cannot convert a non-rectangular sequence to a Tensor; use tf.ragged.constant");
    }
    if (dtype != DType::kInvalid && !fits(dtype)) {
      throw_python(PyExc_TypeError,
                   format("Cannot convert Python values of type {} to a Tensor of {}",
                          Py_TYPE(widest_)->tp_name, dtype));
    }
    const auto as = [&](const Value& value, DType usual) {
      return compute::cast(value, dtype == DType::kInvalid ? usual : dtype);
    };
    switch (kind_) {
      case Kind::kEmpty:
        return {dtype == DType::kInvalid ? DType::kFloat32 : dtype, shape_};
      case Kind::kBool:
        return as(read<bool>([](PyObject* x) { return x == Py_True; }), DType::kBool);
      case Kind::kString:
        return read<std::string>([](PyObject* x) { return to_bytes(x); });
      case Kind::kComplex:
        return as(read<Complex128>(as_complex), DType::kComplex128);
      default:
        if (kind_ == Kind::kInt && !is_floating(real_dtype(dtype))) return integers(dtype);
        return as(read<double>(PyFloat_AsDouble), DType::kFloat32);
    }
  }

 private:
  static Complex128 as_complex(PyObject* x) {
    return {PyComplex_RealAsDouble(x), PyComplex_ImagAsDouble(x)};
  }

  void collect(PyObject* value, int depth) {
    if (is_sequence(value)) {
      if (depth >= shape_.rank() || PySequence_Fast_GET_SIZE(value) != shape_[depth]) {
        is_ragged_ = true;
        return;
      }
      for (int64_t i = 0; i < shape_[depth] && is_plain(); ++i) {
        collect(PySequence_Fast_GET_ITEM(value, i), depth + 1);
      }
      return;
    }
    const Kind kind = kind_of(value);
    if (kind != Kind::kOther && kind_ != Kind::kEmpty &&
        (kind == Kind::kString) != (kind_ == Kind::kString)) {
      throw_python(PyExc_ValueError, "cannot convert a sequence of mixed types to a Tensor");
    }
    if (kind > kind_) widest_ = value;
    kind_ = std::max(kind_, kind);
    is_ragged_ |= depth != shape_.rank();
    leaves_.push_back(value);
  }

  bool fits(DType dtype) const {
    if (kind_ == Kind::kEmpty) return true;
    if (kind_ == Kind::kString) return dtype == DType::kString;
    if (dtype == DType::kBool) return kind_ == Kind::kBool;
    if (is_integer(dtype)) return kind_ <= Kind::kInt;
    return is_complex(dtype) || (is_floating(dtype) && kind_ <= Kind::kFloat);
  }

  template <class T, class Read>
  Value read(const Read& read_one) const {
    Value value(kDTypeOf<T>, shape_);
    T* out = value.mutable_data<T>();
    for (PyObject* leaf : leaves_) *out++ = read_one(leaf);
    if (PyErr_Occurred() == nullptr) return value;
    PyErr_Clear();
    throw_python(PyExc_ValueError,
                 format("cannot convert an integer that is out of the range of {}", kDTypeOf<T>));
  }

  Value integers(DType dtype) const {
    if (dtype == DType::kUInt64) return read<uint64_t>(PyLong_AsUnsignedLongLong);
    Value wide = read<int64_t>(PyLong_AsLongLong);
    const bool is_narrow = std::ranges::all_of(wide.elements<int64_t>(),
                                               [](int64_t x) { return std::in_range<int32_t>(x); });
    if (dtype == DType::kInvalid) return is_narrow ? compute::cast(wide, DType::kInt32) : wide;
    if (dtype == DType::kInt32 && !is_narrow) {
      throw_python(PyExc_ValueError, "cannot convert an integer that is out of the range of int32");
    }
    return compute::cast(wide, dtype);
  }

  Shape shape_;
  SmallVector<PyObject*, 8> leaves_;
  Kind kind_ = Kind::kEmpty;
  PyObject* widest_ = nullptr;
  bool is_ragged_ = false;
};

DType optional_dtype(nb::handle dtype) {
  return dtype.is_none() ? DType::kInvalid : to_dtype(dtype);
}

}  // namespace

std::string to_bytes(nb::handle object) {
  if (PyBytes_Check(object.ptr())) {
    return {PyBytes_AS_STRING(object.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(object.ptr()))};
  }
  if (!PyUnicode_Check(object.ptr())) {
    throw_python(PyExc_TypeError,
                 format("expected a string, got {}", nb::inst_name(object).c_str()));
  }
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

bool has_own_dtype(nb::handle value) {
  if (kind_of(value.ptr()) != Kind::kOther || is_sequence(value.ptr())) return false;
  return tensor_in(value) != nullptr || nb::hasattr(value, "__tf_tensor__");
}

Tensor convert(nb::handle value, DType dtype) {
  if (const Tensor* tensor = tensor_in(value)) return *tensor;
  if (const Literal literal(value.ptr()); literal.is_plain())
    return to_tensor(literal.to_value(dtype));
  static const nb::handle convert_other = package_object("_convert", "convert_other");
  return require_tensor(convert_other(value, dtype == DType::kInvalid ? nb::none() : wrap(dtype)));
}

void bind_convert(nb::module_& m) {
  m.def(
      "convert",
      [](nb::handle value, nb::handle dtype) {
        if (tensor_in(value) != nullptr) return nb::borrow(value);
        return wrap(convert(value, optional_dtype(dtype)));
      },
      nb::arg("value").none(), nb::arg("dtype").none() = nb::none());
  m.def("in_trace", [](const Tensor& x) {
    Trace* trace = Trace::current();
    return trace == nullptr || x.is_symbolic() ? x : to_tensor(trace->resolve(x));
  });
}

}  // namespace brook::python
