#pragma once

// What the files of the extension module share. Unless a comment says otherwise, everything here
// needs the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <utility>

#include "brook/tensor.h"

namespace nb = nanobind;

namespace brook::python {

// `tensorbrook.<module>.<name>`. It is never freed, so keep it in a static.
nb::handle package_object(const char* module, const char* name);

// Null unless `object` is a `tf.Tensor`.
const Tensor* tensor_in(nb::handle object);
const Tensor& require_tensor(nb::handle object);
// None for an undefined tensor.
nb::object wrap(Tensor tensor);
nb::object wrap(DType dtype);
nb::object wrap(const PartialShape& shape);

// These take whatever `tf.as_dtype` and `tf.TensorShape` take.
DType to_dtype(nb::handle object);
PartialShape to_shape(nb::handle object);
// The bytes of a `bytes`, or a `str` in UTF-8.
std::string to_bytes(nb::handle object);

// As `tf.convert_to_tensor`, but what is concrete stays so in a trace. A value that has no dtype of
// its own must fit `dtype`, if that is given. A tensor or a variable keeps its dtype.
Tensor convert(nb::handle value, DType dtype = DType::kInvalid);
// Whether `value` is a tensor or stands for one, as a variable does.
bool has_own_dtype(nb::handle value);

// In a trace, the innermost line of Python outside the package. Eagerly, nothing: the traceback
// says it.
std::source_location user_location();
inline Operand operand(nb::handle value, DType dtype = DType::kInvalid) {
  return {convert(value, dtype), user_location()};
}

[[noreturn]] void throw_python(PyObject* type, const std::string& message);
// For a `catch` block on the way through a kernel, where only an `Error` can pass. The Python
// exception comes out again if the `Error` reaches Python on this thread.
[[noreturn]] void rethrow_as_error(nb::python_error& error);

// Releases the GIL while it lives. Hold one around anything that runs ops or waits for a lock.
using Unlocked = nb::gil_scoped_release;

// A Python object that C++ may copy and drop without the GIL. The collector does not see this
// reference, so the object must not lead back to its holder.
class Shared {
 public:
  explicit Shared(nb::handle object);
  nb::handle get() const { return object_.get(); }

 private:
  std::shared_ptr<PyObject> object_;
};

// A Python callable from a tensor to a tensor. Calling the result does not need the GIL.
std::function<Tensor(const Tensor&)> tensor_map(nb::handle function);

// A C++ scope object, such as a NameScope, that a `with` statement ends.
struct Scope {
  std::shared_ptr<void> held;

  template <class T, class... Args>
  static Scope of(Args&&... args) {
    return {std::make_shared<T>(std::forward<Args>(args)...)};
  }
};

}  // namespace brook::python

namespace nanobind::detail {

// Lets `Type` be a parameter or a result of a bound function. `read` may throw.
#define BROOK_CASTER(Type, read)                                                \
  template <>                                                                   \
  struct type_caster<brook::Type> {                                             \
    NB_TYPE_CASTER(brook::Type, const_name(#Type))                              \
    bool from_python(handle source, uint32_t, cleanup_list*) noexcept {         \
      try {                                                                     \
        value = brook::python::read(source);                                    \
        return true;                                                            \
      } catch (...) {                                                           \
        return false;                                                           \
      }                                                                         \
    }                                                                           \
    static handle from_cpp(const Value& x, rv_policy, cleanup_list*) noexcept { \
      try {                                                                     \
        return brook::python::wrap(x).release();                                \
      } catch (python_error & error) {                                          \
        error.restore();                                                        \
        return {};                                                              \
      }                                                                         \
    }                                                                           \
  }

BROOK_CASTER(Tensor, require_tensor);
BROOK_CASTER(DType, to_dtype);
BROOK_CASTER(PartialShape, to_shape);
#undef BROOK_CASTER

}  // namespace nanobind::detail
