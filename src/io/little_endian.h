#pragma once

// The integers in the headers of media files.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/errors.h"

namespace brook::io {

// The unsigned number in `size` bytes at `offset`. Throws kInvalidArgument if they are not there.
inline int64_t little_endian_at(std::string_view bytes, int64_t offset, int size) {
  if (offset + size > std::ssize(bytes)) {
    throw invalid_argument("the file is cut short: a header ends after {} bytes", bytes.size());
  }
  int64_t number = 0;
  for (int i = size - 1; i >= 0; --i)
    number = number << 8 | static_cast<uint8_t>(bytes[offset + i]);
  return number;
}

inline void append_little_endian(std::string& bytes, int64_t number, int size) {
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> (8 * i));
}

}  // namespace brook::io
