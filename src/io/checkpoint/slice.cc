#include "io/checkpoint/slice.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "core/errors.h"

namespace brook::io {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

Error bad_notation(std::string_view text) {
  return invalid_argument(
      "'{}' is not a shape and a slice; '4 6 0,2:-' stands for the first 2 rows of a [4,6]", text);
}

int64_t parse_size(std::string_view digits, std::string_view whole) {
  int64_t size = 0;
  const char* last = digits.data() + digits.size();
  const auto [end, failure] = std::from_chars(digits.data(), last, size);
  if (failure != std::errc() || end != last || size < 0) throw bad_notation(whole);
  return size;
}

// Keys are in an encoding whose bytes sort as its numbers and strings do.

// The count of the bytes, then the bytes, the highest first.
void append_unsigned(std::string& key, uint64_t number) {
  const int bytes = static_cast<int>(std::bit_width(number) + 7) / 8;
  key += static_cast<char>(bytes);
  for (int i = bytes - 1; i >= 0; --i) key += static_cast<char>(number >> (8 * i));
}

// Two's complement, the highest byte first, with as many leading bits flipped as there are bytes.
void append_signed(std::string& key, int64_t number) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int bytes = static_cast<int>(std::bit_width(magnitude)) / 7 + 1;
  for (int i = 0; i < bytes; ++i) {
    const int flipped = std::clamp(bytes - 8 * i, 0, 8);
    key += static_cast<char>(number >> std::min(8 * (bytes - 1 - i), 63) ^ 0xff00 >> flipped);
  }
}

void append_string(std::string& key, std::string_view text) {
  for (const char c : text) {
    key += c;
    if (c == '\0' || c == '\xff') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
}

}  // namespace

Slice::Slice(const Shape& tensor_shape) : full_shape(tensor_shape), extents(tensor_shape.size()) {}

Slice::Slice(const Shape& tensor_shape, std::vector<Extent> box)
    : full_shape(tensor_shape), extents(std::move(box)) {
  if (std::ssize(extents) != full_shape.rank()) {
    throw invalid_argument("a slice of {} axes does not fit shape {}", extents.size(), full_shape);
  }
  full_shape.num_elements();  // Throws if it overflows.
  for (int axis = 0; axis < full_shape.rank(); ++axis) {
    const auto [start, length] = extents[axis];
    if (start == 0 && length == kWholeAxis) continue;
    if (start < 0 || length < 0 || length > full_shape[axis] - start) {
      throw invalid_argument("a slice of {} items from {} does not fit axis {} of shape {}", length,
                             start, axis, full_shape);
    }
  }
}

Slice Slice::parse(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() < 2) throw bad_notation(text);
  Shape shape;
  for (size_t i = 0; i + 1 < words.size(); ++i) shape.push_back(parse_size(words[i], text));
  std::vector<Extent> box;
  for (const std::string_view axis : split(words.back(), ':')) {
    const std::vector<std::string_view> numbers = split(axis, ',');
    if (axis != "-" && numbers.size() != 2) throw bad_notation(text);
    box.push_back(axis == "-" ? Extent()
                              : Extent{parse_size(numbers[0], text), parse_size(numbers[1], text)});
  }
  return {shape, std::move(box)};
}

Shape Slice::shape() const {
  Shape sizes = full_shape;
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    if (extents[axis].length != kWholeAxis) sizes[axis] = extents[axis].length;
  }
  return sizes;
}

std::optional<Slice> Slice::intersection(const Slice& other) const {
  const Shape mine = shape();
  const Shape theirs = other.shape();
  std::vector<Extent> box;
  for (int axis = 0; axis < mine.rank(); ++axis) {
    const int64_t a = extents[axis].start;
    const int64_t b = other.extents[axis].start;
    const int64_t length = std::min(a + mine[axis], b + theirs[axis]) - std::max(a, b);
    if (length <= 0) return std::nullopt;
    box.push_back({std::max(a, b), length});
  }
  return Slice(full_shape, std::move(box));
}

std::string Slice::key(std::string_view name) const {
  std::string key;
  append_unsigned(key, 0);
  append_string(key, name);
  append_unsigned(key, extents.size());
  for (const Extent& extent : extents) {
    append_signed(key, extent.start);
    append_signed(key, extent.length);
  }
  return key;
}

}  // namespace brook::io
