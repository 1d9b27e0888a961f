#include "native/options.h"

#include "core/errors.h"

namespace brook::python {
namespace {

template <class T>
T read(nb::handle value, const std::string& key, std::string_view kind) {
  if (T result; nb::try_cast(value, result)) return result;
  throw_python(PyExc_TypeError,
               format("`{}` must be {}, not {}", key, kind, nb::repr(value).c_str()));
}

}  // namespace

Tensor Callable::operator()(const Shape& shape, DType dtype) const {
  const nb::gil_scoped_acquire gil;
  const std::vector<int64_t> sizes(shape.begin(), shape.end());
  return convert(function.get()(sizes, nb::arg("dtype") = wrap(dtype)), dtype);
}

Tensor Callable::operator()(const Tensor& x) const {
  const nb::gil_scoped_acquire gil;
  const nb::object result = function.get()(x);
  return result.is_none() ? Tensor() : convert(result);
}

nb::object Options::operator[](const std::string& key) const {
  PyObject* found = PyDict_GetItemString(items_.ptr(), key.c_str());
  return found == nullptr ? nb::none() : nb::borrow(found);
}

bool Options::flag(const std::string& key, bool fallback) const {
  return has(key) ? static_cast<bool>(nb::bool_((*this)[key])) : fallback;
}

int64_t Options::integer(const std::string& key) const {
  return read<int64_t>((*this)[key], key, "an integer");
}

double Options::real(const std::string& key) const {
  return read<double>((*this)[key], key, "a number");
}

std::vector<int64_t> Options::integers(const std::string& key) const {
  if (int64_t one = 0; nb::try_cast((*this)[key], one)) return {one};
  return read<std::vector<int64_t>>((*this)[key], key, "one or more integers");
}

std::optional<int64_t> Options::optional_integer(const std::string& key) const {
  return has(key) ? std::optional(integer(key)) : std::nullopt;
}

std::optional<double> Options::optional_real(const std::string& key) const {
  return has(key) ? std::optional(real(key)) : std::nullopt;
}

std::string Options::text(const std::string& key) const {
  return has(key) ? to_bytes((*this)[key]) : std::string();
}

Initializer Options::initializer(const std::string& key) const {
  return has(key) ? Initializer(Callable{Shared((*this)[key])}) : nullptr;
}

std::function<Tensor(const Tensor&)> Options::mapping(const std::string& key) const {
  if (!has(key)) return nullptr;
  return Callable{Shared((*this)[key])};
}

}  // namespace brook::python
