#include "core/dtypes.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string>

#include "core/errors.h"
#include "core/memory_limit.h"

namespace brook {
namespace {

struct DTypeInfo {
  std::string_view name;
  int size;  // 0 for TensorFlow's dtypes that the library can name but not hold.
};

// By TensorFlow's number.
constexpr std::array<DTypeInfo, 31> kDTypes = {{
    {"unknown", 0},
    {"float32", 4},
    {"float64", 8},
    {"int32", 4},
    {"uint8", 1},
    {"int16", 2},
    {"int8", 1},
    {"string", sizeof(std::string)},
    {"complex64", 8},
    {"int64", 8},
    {"bool", 1},
    {"qint8", 0},
    {"quint8", 0},
    {"qint32", 0},
    {"bfloat16", 2},
    {"qint16", 0},
    {"quint16", 0},
    {"uint16", 2},
    {"complex128", 16},
    {"float16", 2},
    {"resource", sizeof(Handle)},
    {"variant", sizeof(Handle)},
    {"uint32", 4},
    {"uint64", 8},
    {"float8_e5m2", 0},
    {"float8_e4m3fn", 0},
    {"float8_e4m3fnuz", 0},
    {"float8_e4m3b11fnuz", 0},
    {"float8_e5m2fnuz", 0},
    {"int4", 0},
    {"uint4", 0},
}};

const DTypeInfo& info(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  return kDTypes[index < kDTypes.size() ? index : 0];
}

template <class T>
void fill_as(void* to, const void* from, int64_t count) {
  T element;
  std::memcpy(&element, from, sizeof element);
  // A cache line at a time, which the compiler turns into vector stores.
  std::array<T, 64 / sizeof(T)> line;
  line.fill(element);
  auto* out = static_cast<std::byte*>(to);
  auto bytes = static_cast<size_t>(count) * sizeof(T);
  for (; bytes >= sizeof line; bytes -= sizeof line, out += sizeof line) {
    std::memcpy(out, line.data(), sizeof line);
  }
  std::memcpy(out, line.data(), bytes);
}

}  // namespace

std::string_view dtype_name(DType dtype) { return info(dtype).name; }

int dtype_size(DType dtype) { return info(dtype).size; }

std::optional<DType> dtype_from_name(std::string_view name) {
  if (name == "float") return DType::kFloat32;
  if (name == "double") return DType::kFloat64;
  if (name == "half") return DType::kFloat16;
  for (size_t i = 1; i < kDTypes.size(); ++i) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

void throw_unsupported_dtype(DType dtype) {
  throw unimplemented("dtype {} is not supported here", dtype);
}

void copy_elements(DType dtype, void* to, const void* from, int64_t count) {
  if (count <= 0) return;
  if (dtype == DType::kString) {
    // Padded text is mostly empty strings, and assigning even one is a call.
    const auto* source = static_cast<const std::string*>(from);
    auto* target = static_cast<std::string*>(to);
    for (int64_t i = 0; i < count; ++i) {
      if (source[i].size() > target[i].capacity()) expect_heap(source[i].size());
      if (!source[i].empty() || !target[i].empty()) target[i] = source[i];
    }
  } else if (is_handle(dtype)) {
    std::copy_n(static_cast<const Handle*>(from), count, static_cast<Handle*>(to));
  } else {
    std::memcpy(to, from, count * dtype_size(dtype));
  }
}

void fill_elements(DType dtype, void* to, const void* from, int64_t count) {
  if (count <= 0) return;
  if (dtype == DType::kString) {
    const std::string& text = *static_cast<const std::string*>(from);
    for (std::string& target : std::span(static_cast<std::string*>(to), count)) {
      if (text.size() > target.capacity()) expect_heap(text.size());
      target = text;
    }
    return;
  }
  if (is_handle(dtype)) {
    std::fill_n(static_cast<Handle*>(to), count, *static_cast<const Handle*>(from));
    return;
  }
  switch (dtype_size(dtype)) {
    case 1:
      std::memset(to, *static_cast<const uint8_t*>(from), count);
      break;
    case 2:
      fill_as<uint16_t>(to, from, count);
      break;
    case 4:
      fill_as<uint32_t>(to, from, count);
      break;
    case 8:
      fill_as<uint64_t>(to, from, count);
      break;
    default:
      fill_as<std::array<uint64_t, 2>>(to, from, count);
  }
}

void zero_elements(DType dtype, void* to, int64_t count) {
  if (count <= 0) return;
  if (dtype == DType::kString) {
    std::fill_n(static_cast<std::string*>(to), count, std::string());
  } else if (is_handle(dtype)) {
    std::fill_n(static_cast<Handle*>(to), count, nullptr);
  } else {
    std::memset(to, 0, count * dtype_size(dtype));
  }
}

Float16::Float16(float value) {
  const auto wide = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = wide & 0x7fffffffU;
  uint32_t narrow = 0;
  if (magnitude >= 0x47800000U) {  // 65536 or more: infinity or NaN.
    narrow = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  } else if (magnitude < 0x38800000U) {
    // A subnormal counts units of 2^-24, which is the spacing of floats near 0.5: adding rounds it.
    narrow = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
  } else {
    narrow = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1)) >> 13;
  }
  bits = static_cast<uint16_t>((wide >> 16 & 0x8000U) | narrow);
}

Float16::operator float() const {
  const uint32_t magnitude = bits & 0x7fffU;
  uint32_t wide = 0;
  if (magnitude >= 0x7c00U) {
    wide = 0x7f800000U | magnitude << 13;
  } else if (magnitude < 0x400U) {
    wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  } else {
    wide = (magnitude << 13) + (112U << 23);
  }
  return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
}

}  // namespace brook
