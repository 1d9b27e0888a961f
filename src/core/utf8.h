#pragma once

#include <string>
#include <string_view>

namespace brook {

// The first character of a text.
struct Utf8Char {
  char32_t code = 0;
  int bytes = 0;  // 0 if the text is empty or does not start with valid UTF-8.
};

Utf8Char first_utf8_char(std::string_view text);

// Appends one character. False, with nothing appended, if `code` is not one.
bool append_utf8(std::string& text, char32_t code);

}  // namespace brook
