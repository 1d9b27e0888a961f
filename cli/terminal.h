#pragma once

// Text for people. Names come from files that others wrote, so nothing here lets a control
// character through to the terminal.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace brook::cli {

// One line on stdout.
void print_line(std::string_view text = {});
// Lines on stderr.
void print_error(std::string_view text);

using Rows = std::vector<std::vector<std::string>>;
// Indented, in aligned columns.
void print_table(const Rows& rows);

// "1 node", "12,345 nodes".
std::string counted(int64_t count, std::string_view noun);
// These give three digits and a unit: "1.25 ms", "340 kB".
std::string duration_text(double seconds);
std::string bytes_text(double bytes);

}  // namespace brook::cli
