#pragma once

#include <string>
#include <string_view>

#include "brook/detail/export.h"

namespace brook {

/// Puts `name/` before the names of the ops and variables that this thread makes while it lives.
///
///     NameScope layer("dense");       // "dense/", or "dense_1/" the second time
///     Variable w(initial, {.name = "w"});  // "dense/w"
///
/// In a trace, a name that is taken under the same parent, in any mix of cases, gets the first free
/// suffix `_1`, `_2`, ...; each traced function has names of its own. Eagerly there are no
/// suffixes. A name that ends in '/' is the whole scope, as it stands, and "" is the root scope.
///
/// Scopes must end in the reverse of the order in which they began, as local variables do.
class BROOK_API NameScope {
 public:
  /// Throws `kInvalidArgument` unless `name` is made of letters, digits and `_.-/>`, and, at the
  /// root, starts with a letter, a digit or '.'.
  explicit NameScope(std::string_view name);
  /// Opens `default_name` if `name` is empty: for functions that take an optional name.
  NameScope(std::string_view name, std::string_view default_name);
  ~NameScope();
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;

  /// The whole scope, with a final '/'; empty for the root. Open it again to return to this scope.
  const std::string& name() const { return name_; }

  /// The innermost open scope, in the same form.
  static std::string current();

 private:
  std::string* slot_;
  std::string outer_;
  std::string name_;
};

/// The full name that an op or a variable called `name` would get in the current scope.
BROOK_API std::string unique_name(std::string_view name, bool mark_as_used = true);

}  // namespace brook
