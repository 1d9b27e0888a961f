#pragma once

// What editors and shells do to the text that people save.

#include <string_view>

namespace brook {

// `text` without a UTF-8 byte order mark.
inline std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// By its byte order mark.
inline bool is_utf16(std::string_view text) {
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
}
inline constexpr std::string_view kSaveAsUtf8 = "it is text in UTF-16; save it as UTF-8";

// As on Macs before 2001. Such text would be read as one line.
inline bool ends_lines_in_cr(std::string_view text) {
  return text.find('\n') == std::string_view::npos && text.find('\r') != text.rfind('\r');
}
inline constexpr std::string_view kSaveWithLf =
    "its lines end in CR alone; save it with LF or CRLF";

}  // namespace brook
