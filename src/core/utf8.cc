#include "core/utf8.h"

#include <array>
#include <bit>
#include <cstdint>

namespace brook {

Utf8Char first_utf8_char(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const int bytes = std::countl_one(lead);
  if (bytes < 2 || bytes > 4 || std::ssize(text) < bytes) return {};
  char32_t code = lead & (0x7f >> bytes);
  for (int i = 1; i < bytes; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {};
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  if (code < kLeast[bytes] || code > 0x10ffff || is_surrogate) return {};
  return {code, bytes};
}

}  // namespace brook
