#pragma once

// Keyword options, and the Python callables among them as C++ ones.

#include "brook/initializers.h"
#include "native/binding.h"

namespace brook::python {

// An initializer, a regularizer or a constraint. Calling it does not need the GIL.
struct Callable {
  Tensor operator()(const Shape& shape, DType dtype) const;
  // Undefined for None.
  Tensor operator()(const Tensor& x) const;

  Shared function;
};

// A dict in which None and a missing key mean the same.
class Options {
 public:
  explicit Options(nb::handle items) : items_(nb::borrow<nb::dict>(items)) {}

  nb::object operator[](const std::string& key) const;
  bool has(const std::string& key) const { return !(*this)[key].is_none(); }
  bool flag(const std::string& key, bool fallback = false) const;
  // These two throw TypeError if there is no such number.
  int64_t integer(const std::string& key) const;
  double real(const std::string& key) const;
  std::vector<int64_t> integers(const std::string& key) const;
  std::optional<int64_t> optional_integer(const std::string& key) const;
  std::optional<double> optional_real(const std::string& key) const;
  std::string text(const std::string& key) const;
  Initializer initializer(const std::string& key) const;
  std::function<Tensor(const Tensor&)> mapping(const std::string& key) const;

 private:
  nb::dict items_;
};

// The Python callable that `function` holds in a `Holder`; None if it holds anything else.
template <class Holder = Callable, class Function>
nb::object callable_in(const Function& function) {
  const auto* holder = function.template target<Holder>();
  return holder == nullptr ? nb::none() : nb::borrow(holder->function.get());
}

}  // namespace brook::python
