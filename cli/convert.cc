#include "cli/convert.h"

#include <cmath>
#include <limits>

#include "core/errors.h"
#include "core/print.h"

namespace brook::cli {
namespace {

constexpr auto kTypes = kFloatTypes | kIntegerTypes | kHalfTypes | kComplexTypes | Types<bool>();

bool is_same(long double a, long double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

}  // namespace

Number number_at(const Value& value, int64_t index) {
  return dispatch(kTypes, value.dtype(), [&]<class T>() {
    if constexpr (is_half(kDTypeOf<T>)) {
      return Number(static_cast<float>(value.data<T>()[index]));
    } else {
      return Number(value.data<T>()[index]);
    }
  });
}

bool store_nearest(Value& value, int64_t index, Number number) {
  const long double real = number.real();
  const bool fits = dispatch(kTypes, value.dtype(), [&]<class T>() {
    T& element = value.mutable_data<T>()[index];
    if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      const bool is_inside = real >= Limits::min() && real <= Limits::max();
      element = is_inside ? static_cast<T>(std::round(real)) : T();
      return is_inside;
    } else if constexpr (is_complex(kDTypeOf<T>)) {
      element = T(number);
    } else if constexpr (is_half(kDTypeOf<T>)) {
      element = T(static_cast<float>(real));
    } else {
      element = static_cast<T>(real);
    }
    return true;
  });
  return fits && std::isinf(number_at(value, index).real()) == std::isinf(real);
}

Value convert_exactly(const Value& value, DType dtype) {
  if (value.dtype() == dtype) return value;
  if (!is_trivial(value.dtype()) || !is_trivial(dtype)) {
    throw invalid_argument("expected {}, got {}", dtype, value);
  }
  Value result(dtype, value.shape());
  for (int64_t i = 0; i < value.size(); ++i) {
    const Number number = number_at(value, i);
    store_nearest(result, i, number);
    const Number stored = number_at(result, i);
    if (is_same(stored.real(), number.real()) && is_same(stored.imag(), number.imag())) continue;
    throw invalid_argument(
        "expected {}, got {}, and converting would change element {} from {} to {}; if that is "
        "fine, save the array with .astype('{}')",
        dtype, value, i, element_to_string(value, i), element_to_string(result, i), dtype);
  }
  return result;
}

}  // namespace brook::cli
