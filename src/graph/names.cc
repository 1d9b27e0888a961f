#include "graph/names.h"

namespace brook {
namespace {

std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace

std::string NameTable::unique(std::string_view name, bool mark_as_used) {
  const std::string key = lower_case(name);
  const auto used = next_suffix_.find(key);
  if (used == next_suffix_.end()) {
    if (mark_as_used) next_suffix_.emplace(key, 1);
    return std::string(name);
  }
  int number = used->second;
  while (next_suffix_.contains(key + "_" + std::to_string(number))) ++number;
  const std::string suffix = "_" + std::to_string(number);
  if (mark_as_used) {
    used->second = number + 1;
    next_suffix_.emplace(key + suffix, 1);
  }
  return std::string(name) + suffix;
}

void NameTable::mark_as_used(std::string_view name) { next_suffix_.emplace(lower_case(name), 1); }

}  // namespace brook
