#pragma once

// Facts about dtypes, and the way from a run-time dtype to a C++ type.

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "brook/dtype.h"

namespace brook {

// What a resource or variant tensor points at: a variable, a table, a list.
class Object {
 public:
  virtual ~Object() = default;
  // For messages: "variable", "tensor list".
  virtual std::string_view kind() const = 0;
};

// The element type of both kResource and kVariant. Null in a freshly allocated tensor.
using Handle = std::shared_ptr<Object>;
using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

// Bytes in memory for one element; 0 for a dtype that the library lacks.
int dtype_size(DType dtype);
// Takes Python's names and those of op definitions ("float", "half", "double").
std::optional<DType> dtype_from_name(std::string_view name);

constexpr bool is_half(DType t) { return t == DType::kFloat16 || t == DType::kBFloat16; }
constexpr bool is_floating(DType t) {
  return t == DType::kFloat32 || t == DType::kFloat64 || is_half(t);
}
constexpr bool is_complex(DType t) { return t == DType::kComplex64 || t == DType::kComplex128; }
constexpr bool is_unsigned(DType t) {
  return t == DType::kUInt8 || t == DType::kUInt16 || t == DType::kUInt32 || t == DType::kUInt64;
}
constexpr bool is_integer(DType t) {
  return t == DType::kInt32 || t == DType::kInt64 || t == DType::kInt8 || t == DType::kInt16 ||
         is_unsigned(t);
}
constexpr bool is_numeric(DType t) { return is_floating(t) || is_integer(t) || is_complex(t); }
constexpr bool is_handle(DType t) { return t == DType::kResource || t == DType::kVariant; }
// Whether elements may be copied as bytes.
constexpr bool is_trivial(DType t) { return t != DType::kString && !is_handle(t); }
// The dtype of a complex number's parts; other dtypes give themselves.
constexpr DType real_dtype(DType t) {
  if (!is_complex(t)) return t;
  return t == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}
// The dtype in which arithmetic is done: float32 for the two half types.
constexpr DType arithmetic_dtype(DType t) { return is_half(t) ? DType::kFloat32 : t; }

// Assigns `count` elements of any dtype. The ranges must not overlap.
void copy_elements(DType dtype, void* to, const void* from, int64_t count);
// Assigns the one element at `from` to `count` elements.
void fill_elements(DType dtype, void* to, const void* from, int64_t count);
// Sets `count` elements to zero, false, the empty string or the null handle.
void zero_elements(DType dtype, void* to, int64_t count);

template <class... Ts>
struct Types {};
template <class... As, class... Bs>
constexpr Types<As..., Bs...> operator|(Types<As...>, Types<Bs...>) {
  return {};
}

inline constexpr Types<float, double> kFloatTypes;
inline constexpr Types<Float16, BFloat16> kHalfTypes;
inline constexpr Types<Complex64, Complex128> kComplexTypes;
inline constexpr Types<int32_t, int64_t> kIndexTypes;
inline constexpr Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t>
    kIntegerTypes;

[[noreturn]] void throw_unsupported_dtype(DType dtype);

// Calls `body` with the one of `types` that `dtype` names, or throws kUnimplemented:
//
//     dispatch(kFloatTypes | kComplexTypes, x.dtype(), [&]<class T>() { ... });
template <class T, class... Rest, class Body>
decltype(auto) dispatch(Types<T, Rest...>, DType dtype, Body&& body) {
  if constexpr (sizeof...(Rest) == 0) {
    if (dtype != kDTypeOf<T>) throw_unsupported_dtype(dtype);
    return body.template operator()<T>();
  } else {
    if (dtype == kDTypeOf<T>) return body.template operator()<T>();
    return dispatch(Types<Rest...>(), dtype, body);
  }
}

}  // namespace brook
