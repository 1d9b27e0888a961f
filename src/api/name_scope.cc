#include "brook/name_scope.h"

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "graph/names.h"
#include "graph/trace.h"

namespace brook {
namespace {

std::string& current_scope() {
  thread_local std::string eager_scope;
  Trace* trace = Trace::current();
  return trace != nullptr ? trace->name_scope : eager_scope;
}

bool may_start_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
}

bool may_continue_name(char c) {
  return may_start_name(c) || c == '_' || c == '-' || c == '/' || c == '>';
}

void check_name(std::string_view name, bool is_at_root) {
  if (name.empty() || !std::ranges::all_of(name, may_continue_name)) {
    throw invalid_argument("'{}' is not a valid name: use letters, digits and any of _.-/>", name);
  }
  if (is_at_root && !may_start_name(name.front())) {
    throw invalid_argument(
        "'{}' is not a valid name in the root scope: start it with a letter, a digit or '.'", name);
  }
}

std::string scope_for(std::string_view name) {
  if (name.empty()) return "";
  if (!name.ends_with('/')) return unique_name(name) + '/';
  check_name(name, true);
  return std::string(name);
}

}  // namespace

NameScope::NameScope(std::string_view name) : slot_(&current_scope()), name_(scope_for(name)) {
  outer_ = std::exchange(*slot_, name_);
}

NameScope::NameScope(std::string_view name, std::string_view default_name)
    : NameScope(name.empty() ? default_name : name) {}

NameScope::~NameScope() { *slot_ = std::move(outer_); }

std::string NameScope::current() { return current_scope(); }

std::string unique_name(std::string_view name, bool mark_as_used) {
  const std::string& scope = current_scope();
  check_name(name, scope.empty());
  std::string full_name = scope + std::string(name);
  Trace* trace = Trace::current();
  if (trace == nullptr) return full_name;
  const std::scoped_lock lock(trace->graph()->mutex());
  return trace->graph()->names().unique(full_name, mark_as_used);
}

}  // namespace brook
