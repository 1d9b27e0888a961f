#include "ops/text/vocabulary.h"

#include <algorithm>
#include <vector>

#include "core/errors.h"
#include "core/memory_limit.h"
#include "core/text_files.h"
#include "io/files.h"
#include "ops/text/elements.h"

namespace brook::ops {
namespace {

// In place of a column's number.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

// At most `limit` of them, unless that is negative.
std::vector<std::string_view> lines_of(std::string_view text, int64_t limit) {
  expect_heap(std::ranges::count(text, '\n') * sizeof(std::string_view));
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != limit) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
    if (lines.back().ends_with('\r')) lines.back().remove_suffix(1);
  }
  return lines;
}

std::string_view field_of(std::string_view line, int64_t column, char delimiter) {
  if (line.empty()) throw invalid_argument("the line is empty");
  if (column == kWholeLine) return line;
  for (int64_t i = 0; i < column; ++i) {
    const size_t end = line.find(delimiter);
    if (end == std::string_view::npos)
      throw invalid_argument("column {} is wanted, but the line has {}", column, i + 1);
    line.remove_prefix(end + 1);
  }
  return line.substr(0, line.find(delimiter));
}

Value read_column(const std::string& path, const std::vector<std::string_view>& lines, DType dtype,
                  int64_t column, const Attrs& attrs) {
  const std::string& delimiter = attrs["delimiter"].as_string();
  if (delimiter.size() != 1)
    throw invalid_argument("delimiter must be one character, got {}", excerpt(delimiter));
  if (column == kLineNumber && dtype != DType::kInt64) {
    throw invalid_argument("line numbers are int64, but the table wants {}", dtype);
  }
  const auto offset = static_cast<uint64_t>(attrs["offset"].as_int());
  Value out(dtype, {std::ssize(lines)});
  int64_t i = 0;
  try {
    for (; i < out.size(); ++i) {
      const std::string_view field = field_of(lines[i], column, delimiter[0]);
      if (column == kLineNumber) {
        out.mutable_data<uint64_t>()[i] = i + offset;
      } else if (dtype == DType::kString) {
        out.mutable_data<std::string>()[i] = field;
      } else {
        parse_number(field, out, i);
        // TensorFlow shifts this one dtype of column as it does line numbers.
        if (dtype == DType::kInt32)
          out.mutable_data<uint32_t>()[i] += static_cast<uint32_t>(offset);
      }
    }
  } catch (Error& error) {
    error.add_context(format("in line {} of file '{}'", i + 1, path));
    throw;
  }
  return out;
}

}  // namespace

LookupTable::Entries read_vocabulary(const std::string& path, const LookupTable::Type& type,
                                     const Attrs& attrs) {
  // As in TensorFlow, a UTF-8 byte order mark is part of the first word.
  const std::string text = io::read_file(path);
  if (is_utf16(text) || ends_lines_in_cr(text)) {
    throw invalid_argument("cannot read the vocabulary '{}': {}", path,
                           is_utf16(text) ? kSaveAsUtf8 : kSaveWithLf);
  }
  const int64_t wanted = attrs["vocab_size"].as_int();
  const std::vector<std::string_view> lines = lines_of(text, wanted);
  if (std::ssize(lines) < wanted) {
    throw invalid_argument("vocab_size is {}, but file '{}' has {} lines", wanted, path,
                           lines.size());
  }
  if (lines.empty()) throw out_of_range("file '{}' gives no entries", path);
  return {read_column(path, lines, type.key, attrs["key_index"].as_int(), attrs),
          read_column(path, lines, type.value, attrs["value_index"].as_int(), attrs)};
}

}  // namespace brook::ops
