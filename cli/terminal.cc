#include "cli/terminal.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "core/errors.h"
#include "core/print.h"

namespace brook::cli {
namespace {

size_t width_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](char c) { return (c & 0xc0) != 0x80; });
}

// Each of `units` is a thousand times the one before.
std::string with_unit(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= 1000;
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), amount < 999.5 ? "%.3g %s" : "%.0f %s", amount, units[0]);
  return text.data();
}

}  // namespace

void print_line(std::string_view text) { std::puts(printable(text).c_str()); }

void print_error(std::string_view text) {
  std::fflush(stdout);
  for (const char* lead = "brook: "; !text.empty(); lead = "") {
    const std::string_view line = text.substr(0, text.find('\n'));
    std::fprintf(stderr, "%s%s\n", lead, printable(line).c_str());
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

void print_table(const Rows& rows) {
  constexpr size_t kWidest = 80;  // A longer cell does not push the other rows' cells aside.
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(width_of(row[i]), kWidest));
    }
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append("  ").append(row[i]).append(widths[i] - std::min(width_of(row[i]), kWidest), ' ');
    }
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string counted(int64_t count, std::string_view noun) {
  std::string digits = format("{}", count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  return with_unit(seconds * 1e9, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(double bytes) {
  return with_unit(bytes, std::array{"B", "kB", "MB", "GB", "TB"});
}

}  // namespace brook::cli
