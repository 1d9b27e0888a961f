#pragma once

// Making errors: `throw invalid_argument("axis {} is out of range for shape {}", axis, shape);`

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "brook/dtype.h"
#include "brook/error.h"
#include "brook/shape.h"

namespace brook {

// A value to print, by reference. Its type is erased so that a `throw` site compiles to a few
// stores.
class FormatArg {
 public:
  template <class T>
  FormatArg(const T& value) : value_(&value), print_(&print<T>) {}
  void append_to(std::string& out) const { print_(out, value_); }

 private:
  template <class T>
  static void print(std::string& out, const void* erased) {
    const T& value = *static_cast<const T*>(erased);
    if constexpr (std::is_same_v<T, bool>) {
      out += value ? "true" : "false";
    } else if constexpr (std::is_same_v<T, char>) {
      out += value;
    } else if constexpr (std::is_integral_v<T>) {
      append(out, static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>(value));
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      out += std::string_view(value);
    } else if constexpr (requires { value.to_string(); }) {
      out += value.to_string();
    } else {
      append(out, value);
    }
  }
  static void append(std::string& out, int64_t value);
  static void append(std::string& out, uint64_t value);
  static void append(std::string& out, float value);
  static void append(std::string& out, double value);
  static void append(std::string& out, DType value);
  static void append(std::string& out, std::span<const int64_t> values);
  static void append(std::string& out, std::span<const DType> values);
  static void append(std::string& out, std::span<const std::string> values);

  const void* value_;
  void (*print_)(std::string&, const void*);
};

std::string format_list(std::string_view pattern, std::initializer_list<FormatArg> args);

// Replaces each "{}" in `pattern` by the next argument.
template <class... Args>
std::string format(std::string_view pattern, const Args&... args) {
  return format_list(pattern, {FormatArg(args)...});
}

[[gnu::cold]] Error make_error(StatusCode code, std::string_view pattern,
                               std::initializer_list<FormatArg> args);

template <StatusCode kCode>
struct ErrorMaker {
  template <class... Args>
  Error operator()(std::string_view pattern, const Args&... args) const {
    return make_error(kCode, pattern, {FormatArg(args)...});
  }
};

inline constexpr ErrorMaker<StatusCode::kCancelled> cancelled;
inline constexpr ErrorMaker<StatusCode::kInvalidArgument> invalid_argument;
inline constexpr ErrorMaker<StatusCode::kDeadlineExceeded> deadline_exceeded;
inline constexpr ErrorMaker<StatusCode::kNotFound> not_found;
inline constexpr ErrorMaker<StatusCode::kAlreadyExists> already_exists;
inline constexpr ErrorMaker<StatusCode::kPermissionDenied> permission_denied;
inline constexpr ErrorMaker<StatusCode::kResourceExhausted> resource_exhausted;
inline constexpr ErrorMaker<StatusCode::kFailedPrecondition> failed_precondition;
inline constexpr ErrorMaker<StatusCode::kAborted> aborted;
inline constexpr ErrorMaker<StatusCode::kOutOfRange> out_of_range;
inline constexpr ErrorMaker<StatusCode::kUnimplemented> unimplemented;
inline constexpr ErrorMaker<StatusCode::kInternal> internal_error;
inline constexpr ErrorMaker<StatusCode::kDataLoss> data_loss;

// The exception being handled, as an Error; std::bad_alloc becomes kResourceExhausted. Call it only
// inside a `catch` block.
Error current_error();

}  // namespace brook
