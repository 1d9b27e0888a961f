#include <algorithm>
#include <cmath>

#include "cli/convert.h"
#include "cli/json.h"
#include "core/print.h"
#include "core/utf8.h"

namespace brook::cli {
namespace {

void append_code_unit(std::string& out, char32_t unit) {
  out += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[unit >> shift & 15];
}

bool is_utf8(std::string_view text) {
  while (const int bytes = first_utf8_char(text).bytes) text.remove_prefix(bytes);
  return text.empty();
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i)
      bits |= static_cast<uint8_t>(group[i]) << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::string json_element(const Value& value, int64_t index) {
  if (is_handle(value.dtype())) return json_string(element_to_string(value, index));
  if (value.dtype() == DType::kString) {
    const std::string& text = value.data<std::string>()[index];
    return is_utf8(text) ? json_string(text) : R"({"b64": ")" + base64(text) + "\"}";
  }
  if (is_complex(value.dtype())) {
    return json_elements(value.view(index, {}).bitcast(real_dtype(value.dtype()), {2}));
  }
  const long double number = number_at(value, index).real();
  if (std::isnan(number)) return "\"NaN\"";
  if (std::isinf(number)) return number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  return element_to_string(value, index);
}

}  // namespace

std::string json_string(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const Utf8Char c = first_utf8_char(text);
    const char32_t code = c.bytes == 0 ? 0xfffd : c.code;
    text.remove_prefix(std::max(c.bytes, 1));
    if (code >= 0x10000) {
      append_code_unit(out, 0xd800 + ((code - 0x10000) >> 10));
      append_code_unit(out, 0xdc00 + (code & 0x3ff));
    } else if (code < ' ' || code > '~') {
      append_code_unit(out, code);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += static_cast<char>(code);
    }
  }
  return out + '"';
}

std::string json_elements(const Value& value) {
  if (value.size() == 0) return "[]";  // Its other axes may be of any size.
  std::string out(value.rank(), '[');
  for (int64_t done = 1;; ++done) {
    out += json_element(value, done - 1);
    int ended = 0;  // Axes, from the last.
    for (int64_t rest = done; ended < value.rank() && rest % value.dim(-1 - ended) == 0; ++ended) {
      rest /= value.dim(-1 - ended);
    }
    out.append(ended, ']');
    if (done == value.size()) return out;
    out.append(", ").append(ended, '[');
  }
}

}  // namespace brook::cli
