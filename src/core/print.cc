#include "core/print.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "core/errors.h"
#include "core/utf8.h"

namespace brook {
namespace {

template <class Half>
std::string shortest_digits(Half value) {
  char text[32];
  for (int digits = 1; digits <= 5; ++digits) {
    std::snprintf(text, sizeof text, "%.*g", digits, static_cast<float>(value));
    const float read_back = std::strtof(text, nullptr);
    if (Half(read_back).bits == value.bits) return format("{}", read_back);
  }
  return format("{}", static_cast<float>(value));
}

std::string quoted(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return '"' + printable(escaped) + '"';
}

}  // namespace

std::string element_to_string(const Value& value, int64_t index) {
  if (value.dtype() == DType::kString) return quoted(value.data<std::string>()[index]);
  if (is_handle(value.dtype())) {
    const Handle& handle = value.data<Handle>()[index];
    return format("<{}>", handle ? handle->kind() : "empty");
  }
  constexpr auto kTypes = kFloatTypes | kIntegerTypes | kHalfTypes | kComplexTypes | Types<bool>();
  return dispatch(kTypes, value.dtype(), [&]<class T>() {
    const T element = value.data<T>()[index];
    if constexpr (is_half(kDTypeOf<T>)) {
      return shortest_digits(element);
    } else if constexpr (is_complex(kDTypeOf<T>)) {
      return format("{}{}{}j", element.real(), std::signbit(element.imag()) ? "" : "+",
                    element.imag());
    } else {
      return format("{}", element);
    }
  });
}

std::string elements_to_string(const Value& value, int64_t edge) {
  if (value.size() == 0) return "[]";
  const int rank = value.rank();
  const Dims strides = dense_strides(value.shape());
  Dims at(rank, 0);
  std::string text(rank, '[');
  for (int64_t index = 0;;) {
    text += element_to_string(value, index);
    int axis = rank - 1;
    for (; axis >= 0 && at[axis] == value.dim(axis) - 1; --axis) {
      index -= at[axis] * strides[axis];
      at[axis] = 0;
      text += ']';
    }
    if (axis < 0) return text;
    const std::string separator = axis == rank - 1 ? ", " : ",\n" + std::string(axis + 1, ' ');
    text += separator;
    int64_t next = at[axis] + 1;
    if (edge >= 0 && next == std::max<int64_t>(edge, 1) && next < value.dim(axis) - edge) {
      text += "..." + separator;
      next = value.dim(axis) - std::max<int64_t>(edge, 1);
    }
    index += (next - at[axis]) * strides[axis];
    at[axis] = next;
    text.append(rank - 1 - axis, '[');
  }
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const Utf8Char c = first_utf8_char(text);
    const bool is_control = c.code < 0x20 || (c.code >= 0x7f && c.code < 0xa0);
    const bool reorders_text =
        (c.code >= 0x202a && c.code <= 0x202e) || (c.code >= 0x2066 && c.code <= 0x2069);
    const bool is_unseen = c.code == 0xfeff || c.code == 0x2028 || c.code == 0x2029;
    const std::string_view bytes = text.substr(0, std::max(c.bytes, 1));
    text.remove_prefix(bytes.size());
    if (!is_control && !reorders_text && !is_unseen) {
      out += bytes;
    } else if (c.code == '\n' || c.code == '\t' || c.code == '\r') {
      out += c.code == '\n' ? "\\n" : c.code == '\t' ? "\\t" : "\\r";
    } else {
      constexpr std::string_view kHex = "0123456789abcdef";
      for (const char byte : bytes) out += {'\\', 'x', kHex[byte >> 4 & 15], kHex[byte & 15]};
    }
  }
  return out;
}

}  // namespace brook
