#pragma once

// Row functions made of a plain loop over a function of single elements.

#include <type_traits>
#include <utility>

#include "compute/elementwise/table.h"

namespace brook::compute::rows {

template <class F, class Signature = decltype(&F::operator())>
struct PlainRow;

template <class F, class Result, class... Args>
struct PlainRow<F, Result (F::*)(Args...) const> {
  static void run(const RowOperand* operands, void* out, int64_t count) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      const RowOperand in[] = {operands[I]...};  // A copy that `out` cannot alias.
      for (int64_t i = 0; i < count; ++i) {
        static_cast<Result*>(out)[i] =
            F()(static_cast<const std::remove_cvref_t<Args>*>(in[I].data)[i * in[I].step]...);
      }
    }(std::index_sequence_for<Args...>());
  }
};

// The lambda's parameter and result types are those of the elements in memory.
template <class Lambda>
RowFunction plain_row(Lambda /*function*/) {
  return PlainRow<Lambda>::run;
}

// Adds the rows of one dtype to a table.
struct PlainRows {
  RowTable& table;
  DType dtype;

  template <class Lambda>
  void add(Elementwise function, Lambda lambda) const {
    table.set(function, dtype, plain_row(lambda));
  }
};

template <class... Ts, class Body>
void for_each_type(Types<Ts...> /*types*/, const Body& body) {
  (body.template operator()<Ts>(), ...);
}

}  // namespace brook::compute::rows
