// Ops that measure strings and cut pieces from them.

#include "compute/copy.h"
#include "ops/op.h"
#include "ops/sparse/coordinates.h"
#include "ops/text/elements.h"
#include "ops/text/families.h"

namespace brook::ops {
namespace {

constexpr size_t kNone = std::string_view::npos;
using Pieces = std::vector<std::string_view>;

bool counts_characters(const KernelContext& c) { return c.attrs()["unit"].as_string() != "BYTE"; }

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

int64_t length_of(std::string_view text, bool in_characters) {
  return in_characters ? std::ranges::count_if(text, starts_character) : std::ssize(text);
}

// The bytes that the first `count` UTF-8 characters take, or all that there are.
size_t bytes_of(std::string_view text, int64_t count) {
  size_t bytes = 0;
  for (; count > 0 && bytes < text.size(); --count) {
    ++bytes;
    while (bytes < text.size() && !starts_character(text[bytes])) ++bytes;
  }
  return bytes;
}

void length_kernel(KernelContext& c) {
  const bool in_characters = counts_characters(c);
  map_strings<int32_t>(c, [&](const std::string& text) {
    return static_cast<int32_t>(length_of(text, in_characters));
  });
}

void strip_kernel(KernelContext& c) {
  map_strings<std::string>(c, [](const std::string& text) { return std::string(stripped(text)); });
}

// A negative `count` is all the remaining bytes, but no characters, as in TensorFlow.
std::string_view substring(std::string_view text, int64_t position, int64_t count,
                           bool in_characters) {
  const int64_t length = length_of(text, in_characters);
  if (position < -length || position > length) {
    throw invalid_argument("pos {} is out of range for {}, of length {}", position, excerpt(text),
                           length);
  }
  if (position < 0) position += length;
  if (!in_characters) return text.substr(position, static_cast<size_t>(count));
  text.remove_prefix(bytes_of(text, position));
  return text.substr(0, bytes_of(text, count));
}

void substr_shape(ShapeContext& c) {
  c.set_output(0, broadcast_shapes(c.input(0), c.input(1).merged_with(c.input(2))));
}

void substr_kernel(KernelContext& c) {
  require_same_shape(c.input(1), "pos", c.input(2), "len");
  const Shape shape = broadcast_shapes(c.input(0).shape(), c.input(1).shape());
  const Value texts = compute::broadcast_to(c.input(0), shape);
  const Value positions = compute::broadcast_to(c.input(1), shape);
  const Value counts = compute::broadcast_to(c.input(2), shape);
  const bool in_characters = counts_characters(c);
  auto* out = c.allocate_output(0, shape).mutable_data<std::string>();
  for (int64_t i = 0; i < texts.size(); ++i) {
    out[i] = substring(texts.data<std::string>()[i], positions.int_at(i), counts.int_at(i),
                       in_characters);
  }
}

// Each byte of `delimiters` ends a piece; with none, each byte of `text` is one.
void split_at_any(std::string_view text, std::string_view delimiters, bool skip_empty,
                  Pieces& out) {
  if (delimiters.empty() || text.empty()) {
    for (size_t i = 0; i < text.size(); ++i) out.push_back(text.substr(i, 1));
    return;
  }
  for (size_t end = 0; end != kNone; text.remove_prefix(end + 1)) {
    end = text.find_first_of(delimiters);
    if (!skip_empty || (end != 0 && !text.empty())) out.push_back(text.substr(0, end));
  }
}

// These two are Python's str.split. A negative `limit` is none.
void split_at(std::string_view text, std::string_view separator, int64_t limit, Pieces& out) {
  for (int64_t cuts = 0; cuts != limit; ++cuts) {
    const size_t end = text.find(separator);
    if (end == kNone) break;
    out.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  out.push_back(text);
}

void split_at_whitespace(std::string_view text, int64_t limit, Pieces& out) {
  const auto skip_space = [&] {
    text.remove_prefix(std::min(text.find_first_not_of(kWhitespace), text.size()));
  };
  for (int64_t cuts = 0; cuts != limit; ++cuts) {
    skip_space();
    if (text.empty()) return;
    out.push_back(text.substr(0, text.find_first_of(kWhitespace)));
    text.remove_prefix(out.back().size());
    skip_space();
  }
  out.push_back(text);
}

void split_shape(ShapeContext& c) {
  c.input(0).with_rank(1);
  set_sparse_shape(c, 2);
}

// The outputs are a sparse matrix, with a row for each string.
void split_all(
    KernelContext& c,
    FunctionRef<void(std::string_view text, std::string_view separator, Pieces&)> split) {
  const Value& texts = c.input(0);
  require_rank(texts, 1, "input");
  require_rank(c.input(1), 0, "the separator");
  Pieces pieces;
  std::vector<int64_t> indices;
  int64_t widest = 0;
  for (int64_t row = 0; row < texts.size(); ++row) {
    const int64_t before = std::ssize(pieces);
    split(texts.data<std::string>()[row], *c.input(1).data<std::string>(), pieces);
    const int64_t count = std::ssize(pieces) - before;
    for (int64_t column = 0; column < count; ++column) indices.insert(indices.end(), {row, column});
    widest = std::max(widest, count);
  }
  c.set_output(0, Value::integers(DType::kInt64, indices, {std::ssize(pieces), 2}));
  std::ranges::copy(pieces, c.allocate_output(1, {std::ssize(pieces)}).mutable_data<std::string>());
  c.set_output(2, Value::integers(DType::kInt64, Dims{texts.size(), widest}));
}

void split_kernel(KernelContext& c) {
  const bool skip_empty = c.attrs()["skip_empty"].as_bool();
  split_all(c, [&](std::string_view text, std::string_view delimiters, Pieces& out) {
    split_at_any(text, delimiters, skip_empty, out);
  });
}

void split_v2_kernel(KernelContext& c) {
  const int64_t limit = c.attrs()["maxsplit"].as_int();
  split_all(c, [&](std::string_view text, std::string_view separator, Pieces& out) {
    separator.empty() ? split_at_whitespace(text, limit, out)
                      : split_at(text, separator, limit, out);
  });
}

OpBuilder add_split(OpRegistry& registry, std::string_view name) {
  return registry.add(name)
      .input("input: string")
      .output("indices: int64")
      .output("values: string")
      .output("shape: int64")
      .shape(split_shape)
      .not_differentiable();
}

}  // namespace

void register_substring_ops(OpRegistry& registry) {
  constexpr std::string_view kUnit = "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'";
  add_string_map(registry, "StringLength", "int32").attr(kUnit).kernel(length_kernel);
  add_string_map(registry, "StringStrip").kernel(strip_kernel);
  add_string_map(registry, "Substr")
      .input("pos: T")
      .input("len: T")
      .attr("T: {int32, int64}")
      .attr(kUnit)
      .shape(substr_shape)
      .kernel(substr_kernel);
  add_split(registry, "StringSplit")
      .input("delimiter: string")
      .attr("skip_empty: bool = true")
      .kernel(split_kernel);
  add_split(registry, "StringSplitV2")
      .input("sep: string")
      .attr("maxsplit: int = -1")
      .kernel(split_v2_kernel);
}

}  // namespace brook::ops
