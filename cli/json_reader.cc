#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <vector>

#include "cli/convert.h"
#include "cli/json.h"
#include "core/errors.h"
#include "core/rank_limit.h"
#include "core/text_files.h"
#include "core/utf8.h"

namespace brook::cli {
namespace {

struct Item {
  std::string text;  // A string's contents, or a bare word.
  bool is_string = false;
};

// Reads nested arrays into a shape and a flat list.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(without_bom(text)) {
    if (is_utf16(text)) throw invalid_argument(kSaveAsUtf8);
    read_value(0);
    skip_space();
    if (at_ != text_.size()) fail("expected the end");
  }

  const Shape& shape() const { return shape_; }
  std::vector<Item>& items() { return items_; }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    const std::string_view before = text_.substr(0, at_);
    throw invalid_argument("{} at line {}, column {}", problem,
                           std::ranges::count(before, '\n') + 1, at_ - before.rfind('\n'));
  }

  void skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(char c) {
    skip_space();
    const bool found = at_ < text_.size() && text_[at_] == c;
    at_ += found ? 1 : 0;
    return found;
  }

  void read_value(int depth) {
    if (accept('[')) return read_array(depth);
    if (depth != shape_.rank()) fail("expected an array");
    if (accept('"')) return items_.push_back({read_string(), true});
    const size_t end = std::min(text_.find_first_of(" \t\r\n,[]{}\"", at_), text_.size());
    if (end == at_) fail("expected a number, a string or an array");
    items_.push_back({std::string(text_.substr(at_, end - at_))});
    at_ = end;
  }

  // The first array at each depth sets the size of that axis.
  void read_array(int depth) {
    if (depth == shape_.rank()) {
      if (!items_.empty() || depth == kMostAxes) fail("arrays are nested too deep");
      shape_.push_back(kUnknown);
    }
    int64_t count = 0;
    for (; !accept(']'); ++count) {
      if (count > 0 && !accept(',')) fail("expected ',' or ']'");
      read_value(depth + 1);
    }
    if (shape_[depth] == kUnknown) shape_[depth] = count;
    if (shape_[depth] != count) {
      fail(format("the rows differ in length: {}, then {}", shape_[depth], count));
    }
  }

  std::string read_string() {
    std::string contents;
    for (char c = next(); c != '"'; c = next()) {
      if (c == '\\') {
        read_escape(contents);
      } else {
        contents += c;
      }
    }
    return contents;
  }

  char next() {
    if (at_ == text_.size()) fail("a string is not closed");
    return text_[at_++];
  }

  void read_escape(std::string& contents) {
    const char letter = next();
    if (letter != 'u') {
      const size_t known = std::string_view("\"\\/bfnrt").find(letter);
      if (known == std::string_view::npos) fail("unknown escape");
      contents += "\"\\/\b\f\n\r\t"[known];
      return;
    }
    char32_t code = read_code_unit();
    if (code >> 10 == 0xd800 >> 10 && next() == '\\' && next() == 'u') {
      const char32_t low = read_code_unit();
      if (low >> 10 == 0xdc00 >> 10) code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    if (!append_utf8(contents, code)) fail("half of a surrogate pair");
  }

  char32_t read_code_unit() {
    const std::string digits = {next(), next(), next(), next()};
    uint32_t unit = 0;
    if (std::from_chars(digits.data(), digits.data() + 4, unit, 16).ptr != digits.data() + 4) {
      fail("expected four hexadecimal digits");
    }
    return unit;
  }

  std::string_view text_;
  size_t at_ = 0;
  Shape shape_;
  std::vector<Item> items_;
};

bool is_true(std::string_view word) { return word == "true" || word == "True"; }
bool is_false(std::string_view word) { return word == "false" || word == "False"; }

DType suggested_dtype(const std::vector<Item>& items) {
  if (items.empty()) return DType::kFloat32;
  if (items[0].is_string) return DType::kString;
  if (is_true(items[0].text) || is_false(items[0].text)) return DType::kBool;
  const auto is_whole = [](const Item& item) {
    return item.text.find_first_not_of("-0123456789") == std::string::npos;
  };
  return std::ranges::all_of(items, is_whole) ? DType::kInt32 : DType::kFloat32;
}

// Also takes the strings that stand for NaN and the infinities in our own output.
bool store_number(Value& value, int64_t index, const Item& item) {
  const std::string& word = item.text;
  if (item.is_string && word != "NaN" && word != "Infinity" && word != "-Infinity") return false;
  char* end = nullptr;
  long double number = std::strtold(word.c_str(), &end);
  if (is_true(word) || is_false(word)) {
    number = is_true(word) ? 1 : 0;
  } else if (end != word.c_str() + word.size()) {
    return false;
  }
  const bool may_round = is_floating(real_dtype(value.dtype()));
  return store_nearest(value, index, number) && (may_round || number_at(value, index) == number);
}

}  // namespace

Value parse_json_tensor(std::string_view text, DType dtype) {
  Parser parser(text);
  std::vector<Item>& items = parser.items();
  Value value(dtype == DType::kInvalid ? suggested_dtype(items) : dtype, parser.shape());
  for (int64_t i = 0; i < value.size(); ++i) {
    Item& item = items[i];
    if (value.dtype() == DType::kString && item.is_string) {
      value.mutable_data<std::string>()[i] = std::move(item.text);
    } else if (!is_trivial(value.dtype()) || !store_number(value, i, item)) {
      throw invalid_argument("element {} is {}, which is not a valid {}", i,
                             item.is_string ? json_string(item.text) : item.text, value.dtype());
    }
  }
  return value;
}

}  // namespace brook::cli
