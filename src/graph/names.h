#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace brook {

// Hands out unique names. Names clash without regard to case, and keep the case they were given.
class NameTable {
 public:
  // `name`, or else the first free one of `name_1`, `name_2`, ...
  std::string unique(std::string_view name, bool mark_as_used = true);
  void mark_as_used(std::string_view name);

 private:
  // For each used name in lower case, the first suffix that may be free.
  std::unordered_map<std::string, int> next_suffix_;
};

}  // namespace brook
