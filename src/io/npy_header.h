#pragma once

// What stands before the elements in a .npy file.

#include <cstdint>
#include <string>

#include "brook/dtype.h"
#include "brook/shape.h"
#include "io/files.h"

namespace brook::io {

struct NpyHeader {
  DType dtype = DType::kInvalid;
  int64_t item_bytes = 0;  // Positive. Strings are padded with zeros to this width.
  Shape shape = {};
  bool is_utf32 = false;  // Of strings, which are otherwise bytes.
  bool is_big_endian = false;
  bool is_column_major = false;
  int64_t data_offset = 0;
};

// Throws kDataLoss, with the cause alone, or kUnimplemented.
NpyHeader read_npy_header(const InputFile& file);

// For little-endian, row-major elements.
std::string encode_npy_header(DType dtype, int64_t item_bytes, const Shape& shape);

}  // namespace brook::io
