#pragma once

// LevelDB's sorted table, which is the format of a checkpoint's index.

#include <map>
#include <string>
#include <string_view>

namespace brook::io {

using Table = std::map<std::string, std::string, std::less<>>;

// Verifies every checksum. Throws kDataLoss, with the cause alone.
Table decode_table(std::string_view bytes);

std::string encode_table(const Table& table);

}  // namespace brook::io
