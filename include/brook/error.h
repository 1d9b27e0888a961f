#pragma once

#include <exception>
#include <source_location>
#include <string>
#include <string_view>

#include "brook/detail/export.h"

namespace brook {

/// TensorFlow's status codes, with its numbers.
enum class StatusCode {
  kOk = 0,
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

/// "InvalidArgument", "NotFound" and so on.
BROOK_API std::string_view status_code_name(StatusCode code);

/// The one exception that the library throws.
class BROOK_API Error : public std::exception {
 public:
  Error(StatusCode code, std::string_view message);
  Error(const Error&);
  Error(Error&&) noexcept;
  Error& operator=(const Error&);
  Error& operator=(Error&&) noexcept;
  ~Error() override;

  StatusCode code() const { return code_; }
  /// The cause, then one indented line for each enclosing place (node, function, file).
  std::string_view message() const;
  /// The innermost node at fault; empty if the error has none.
  const std::string& node() const { return node_; }
  /// The call in the user's code that made that node; `line()` is 0 if it is unknown.
  const std::source_location& location() const { return location_; }
  /// The code's name, a colon, and `message()`.
  const char* what() const noexcept override;

  /// Adds a line that says where the error passed, such as "in file 'model.pb'".
  void add_context(std::string_view line);
  /// Adds the line for a node, or for an eager op if `name` is empty.
  void add_node(std::string_view name, std::string_view op, const std::source_location& location);

 private:
  StatusCode code_;
  std::string text_;
  std::string node_;
  std::source_location location_;
};

}  // namespace brook
