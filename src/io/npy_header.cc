#include "io/npy_header.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/dtypes.h"
#include "core/errors.h"
#include "core/print.h"
#include "core/shapes.h"
#include "io/raw_elements.h"

namespace brook::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr int64_t kHeaderAlignment = 64;

constexpr std::array kNumberTypes = {
    DType::kBool,    DType::kInt8,    DType::kInt16,     DType::kInt32,     DType::kInt64,
    DType::kUInt8,   DType::kUInt16,  DType::kUInt32,    DType::kUInt64,    DType::kFloat16,
    DType::kFloat32, DType::kFloat64, DType::kComplex64, DType::kComplex128};

char kind_of(DType dtype) {
  if (is_integer(dtype)) return is_unsigned(dtype) ? 'u' : 'i';
  if (is_numeric(dtype)) return is_complex(dtype) ? 'c' : 'f';
  return dtype == DType::kBool ? 'b' : 'S';
}

// Reads a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_type();
      } else if (key == "fortran_order") {
        header_.is_column_major = accept("True");
        if (!header_.is_column_major) expect("False");
      } else if (key == "shape" && !has_shape) {
        read_shape();
        has_shape = true;
      } else {
        fail();
      }
      accept(",");
    }
    if (!has_shape || header_.dtype == DType::kInvalid) fail();
    return header_;
  }

 private:
  [[noreturn]] static void fail() { throw data_loss("its header is malformed"); }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail();
  }

  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : (expect("\""), '"');
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    if (text.size() == rest_.size()) fail();
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  void read_shape() {
    expect("(");
    while (!accept(")")) {
      int64_t size = 0;
      const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (failure != std::errc() || size < 0) fail();
      rest_.remove_prefix(end - rest_.data());
      header_.shape.push_back(size);
      accept("L");  // As Python 2 wrote large integers.
      accept(",");
    }
  }

  // A byte order, a kind and a width: "<f4".
  void read_type() {
    if (accept("[")) throw unimplemented("it holds records; save each field as its own array");
    const std::string_view whole = quoted();
    std::string_view type = whole.substr(std::min(whole.find_first_not_of("<>|="), whole.size()));
    if (type.empty()) fail();
    const char kind = type[0];
    int width = 0;
    std::from_chars(type.data() + 1, type.data() + type.size(), width);
    header_.is_big_endian = whole.starts_with('>');
    header_.is_utf32 = kind == 'U';
    header_.item_bytes = int64_t{width} * (header_.is_utf32 ? 4 : 1);
    header_.dtype = (kind == 'S' || kind == 'U') && width > 0 ? DType::kString : DType::kInvalid;
    for (const DType dtype : kNumberTypes) {
      if (kind_of(dtype) == kind && dtype_size(dtype) == width) header_.dtype = dtype;
    }
    if (header_.dtype != DType::kInvalid) return;
    throw unimplemented(
        "it holds {}; convert it with astype() to numbers, bool, bytes or str",
        kind == 'O' ? "Python objects" : format("the dtype '{}'", printable(whole.substr(0, 32))));
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

// After the magic come two bytes of version, and the header's length: two bytes, or four from
// version 2 on.
NpyHeader read_npy_header(const InputFile& file) {
  const std::string start = file.head(12);
  if (start.size() < 12 || !start.starts_with(kMagic)) throw data_loss("it does not start as one");
  const int version = static_cast<uint8_t>(start[6]);
  if (version < 1 || version > 3) throw unimplemented("it is in version {} of the format", version);
  const size_t begin = version == 1 ? 10 : 12;
  const size_t length = load_fixed32(&start[8]) & (version == 1 ? UINT16_MAX : UINT32_MAX);
  const auto end = static_cast<int64_t>(begin + length);
  if (length > kMaxHeaderBytes || end > file.size()) throw data_loss("its header is cut short");
  NpyHeader header = HeaderParser(std::string_view(file.head(end)).substr(begin)).parse();
  header.data_offset = end;
  return header;
}

std::string encode_npy_header(DType dtype, int64_t item_bytes, const Shape& shape) {
  std::string sizes;
  for (const int64_t size : shape) sizes += format(sizes.empty() ? "{}" : ", {}", size);
  const char order = dtype == DType::kString || item_bytes == 1 ? '|' : '<';
  std::string text =
      "{" + format("'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }", order,
                   kind_of(dtype), item_bytes, sizes, shape.rank() == 1 ? "," : "");
  const bool is_long = text.size() + kHeaderAlignment > UINT16_MAX;
  const int64_t begin = is_long ? 12 : 10;
  text.resize(round_up(begin + std::ssize(text) + 1, kHeaderAlignment) - begin - 1, ' ');
  std::string start = std::string(kMagic) + (is_long ? '\2' : '\1') + '\0';
  append_fixed32(start, text.size() + 1);
  return start.substr(0, begin) + text + '\n';
}

}  // namespace brook::io
