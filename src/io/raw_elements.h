#pragma once

// Elements as files hold them.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "core/value.h"

namespace brook::io {

static_assert(std::endian::native == std::endian::little, "TensorFlow's formats are little-endian");

// The elements of a tensor of numbers or bools.
inline std::string_view bytes_of(const Value& value) {
  return {value.data<char>(), static_cast<size_t>(value.byte_size())};
}

// To call after filling `value` from a file: a bool whose byte is neither 0 nor 1 is undefined.
inline void normalize_bools(Value& value) {
  if (value.dtype() != DType::kBool) return;
  for (uint8_t& byte : value.mutable_elements<uint8_t>()) byte = byte != 0 ? 1 : 0;
}

// Seven bits a byte, the lowest first.
inline void append_varint(std::string& out, uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

// Takes a varint off the front of `bytes`. False if there is none.
inline bool take_varint(std::string_view& bytes, uint64_t& number) {
  number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

inline void append_fixed32(std::string& out, uint32_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

inline uint32_t load_fixed32(const char* bytes) {
  uint32_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

}  // namespace brook::io
