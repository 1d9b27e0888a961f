#include "io/npy.h"

#include <algorithm>

#include "compute/region.h"
#include "core/errors.h"
#include "core/utf8.h"
#include "io/npy_header.h"
#include "io/raw_elements.h"

namespace brook::io {
namespace {

// Reads all elements, and puts each word of `word_bytes` in this machine's order.
void read_words(const InputFile& file, const NpyHeader& header, std::span<char> to,
                int word_bytes) {
  file.read(header.data_offset, to.data(), std::ssize(to));
  if (!header.is_big_endian) return;
  for (auto word = to.begin(); word != to.end(); word += word_bytes) {
    std::reverse(word, word + word_bytes);
  }
}

std::string utf8_of(std::string_view utf32) {
  std::string text;
  for (size_t at = 0; at < utf32.size(); at += 4) {
    if (!append_utf8(text, load_fixed32(&utf32[at]))) throw data_loss("a string is not Unicode");
  }
  return text;
}

void read_strings(const InputFile& file, const NpyHeader& header, Value& value) {
  std::string bytes(value.size() * header.item_bytes, '\0');
  read_words(file, header, bytes, header.is_utf32 ? 4 : 1);
  size_t at = 0;
  for (std::string& text : value.mutable_elements<std::string>()) {
    const std::string_view item = std::string_view(bytes).substr(at, header.item_bytes);
    text = header.is_utf32 ? utf8_of(item) : std::string(item);
    text.resize(text.find_last_not_of('\0') + 1);
    at += item.size();
  }
}

Value to_row_major(const Value& stored) {
  compute::Region region(stored.shape());
  int64_t stride = 1;
  for (int axis = 0; axis < stored.rank(); stride *= stored.dim(axis++)) {
    region.strides[axis] = stride;
  }
  return compute::read_region(stored, region, stored.shape());
}

Value read_array(const InputFile& file) {
  const NpyHeader header = read_npy_header(file);
  const int64_t needed = checked_multiply(header.shape.num_elements(), header.item_bytes);
  const int64_t present = file.size() - header.data_offset;
  if (present < needed) {
    throw data_loss("it is cut short: {}{} takes {} bytes, and {} are there", header.dtype,
                    header.shape, needed, present);
  }
  Value value(header.dtype, header.shape);
  if (header.dtype == DType::kString) {
    read_strings(file, header, value);
  } else {
    read_words(file, header, {value.mutable_data<char>(), static_cast<size_t>(needed)},
               dtype_size(real_dtype(header.dtype)));
    normalize_bools(value);
  }
  return header.is_column_major && value.size() > 0 ? to_row_major(value) : value;
}

void write_strings(OutputFile& file, const Value& value) {
  size_t width = 1;
  for (const std::string& text : value.elements<std::string>()) {
    if (text.ends_with('\0')) {
      throw invalid_argument("a .npy file cannot hold a string that ends in a zero byte");
    }
    width = std::max(width, text.size());
  }
  std::string bytes = encode_npy_header(DType::kString, static_cast<int64_t>(width), value.shape());
  for (const std::string& text : value.elements<std::string>()) {
    bytes.append(text).append(width - text.size(), '\0');
  }
  file.append(bytes);
}

Value widened(const Value& value) {
  Value wide(DType::kFloat32, value.shape());
  std::ranges::transform(value.elements<BFloat16>(), wide.mutable_data<float>(),
                         [](BFloat16 x) { return static_cast<float>(x); });
  return wide;
}

}  // namespace

Value read_npy(const std::string& path) {
  const InputFile file(path);
  try {
    return read_array(file);
  } catch (const Error& error) {
    if (error.code() == StatusCode::kDataLoss || error.code() == StatusCode::kInvalidArgument) {
      throw damaged_file(path, "a .npy file", error.message());
    }
    throw Error(error.code(), format("cannot read '{}': {}", path, error.message()));
  }
}

void write_npy(const std::string& path, const Value& value) {
  if (is_handle(value.dtype())) {
    throw invalid_argument("cannot write '{}': a .npy file cannot hold a {}", path, value.dtype());
  }
  OutputFile file(path);
  if (value.dtype() == DType::kString) {
    write_strings(file, value);
  } else {
    const Value numbers = value.dtype() == DType::kBFloat16 ? widened(value) : value;
    file.append(encode_npy_header(numbers.dtype(), dtype_size(numbers.dtype()), numbers.shape()));
    file.append(bytes_of(numbers));
  }
  file.commit();
}

}  // namespace brook::io
