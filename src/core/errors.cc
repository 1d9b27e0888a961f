#include "core/errors.h"

#include <array>
#include <charconv>
#include <new>
#include <stdexcept>

#include "core/print.h"

namespace brook {
namespace {

template <class T>
void append_number(std::string& out, T value) {
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <class T>
void append_list(std::string& out, std::span<const T> items) {
  out += '[';
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += std::is_integral_v<T> ? "," : ", ";
    FormatArg(items[i]).append_to(out);
  }
  out += ']';
}

// A message quotes names from files, and its reader is likely to print it.
std::string printable_lines(std::string_view text) {
  std::string lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return lines + printable(text);
}

// What a message puts in quotes is a name, in which even a line break must not act.
std::string fill_holes(std::string_view pattern, std::initializer_list<FormatArg> args,
                       bool escapes_quoted) {
  std::string out;
  for (const FormatArg& arg : args) {
    const size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    out += pattern.substr(0, hole);
    const bool is_quoted = pattern.substr(0, hole).ends_with('\'');
    const size_t start = out.size();
    arg.append_to(out);
    if (escapes_quoted && is_quoted) out.replace(start, out.npos, printable(out.substr(start)));
    pattern.remove_prefix(hole + 2);
  }
  out += pattern;
  return out;
}

// The library's own calls are no help to a user who looks for the line at fault.
bool is_users(const std::source_location& location) {
  constexpr std::string_view kThisFile = __FILE__;
  constexpr std::string_view kSources = kThisFile.substr(0, kThisFile.rfind("core/"));
  return location.line() != 0 &&
         (kSources.empty() || !std::string_view(location.file_name()).starts_with(kSources));
}

}  // namespace

std::string_view status_code_name(StatusCode code) {
  static constexpr std::array<std::string_view, 17> kNames = {
      "OK",       "Cancelled",      "Unknown",          "InvalidArgument",   "DeadlineExceeded",
      "NotFound", "AlreadyExists",  "PermissionDenied", "ResourceExhausted", "FailedPrecondition",
      "Aborted",  "OutOfRange",     "Unimplemented",    "Internal",          "Unavailable",
      "DataLoss", "Unauthenticated"};
  const auto index = static_cast<size_t>(code);
  return index < kNames.size() ? kNames[index] : "Unknown";
}

Error::Error(StatusCode code, std::string_view message)
    : code_(code), text_(format("{}: {}", status_code_name(code), printable_lines(message))) {}
Error::Error(const Error&) = default;
Error::Error(Error&&) noexcept = default;
Error& Error::operator=(const Error&) = default;
Error& Error::operator=(Error&&) noexcept = default;
Error::~Error() = default;

std::string_view Error::message() const {
  return std::string_view(text_).substr(status_code_name(code_).size() + 2);
}

const char* Error::what() const noexcept { return text_.c_str(); }

void Error::add_context(std::string_view line) { text_.append("\n  ").append(printable(line)); }

void Error::add_node(std::string_view name, std::string_view op,
                     const std::source_location& location) {
  std::string line = name.empty() ? format("in op {}", op) : format("in node '{}' ({})", name, op);
  if (is_users(location)) {
    line += format(", {} at {}:{}", name.empty() ? "called" : "created", location.file_name(),
                   location.line());
    if (location_.line() == 0) location_ = location;
  }
  if (node_.empty()) node_ = name;
  add_context(line);
}

void FormatArg::append(std::string& out, int64_t value) { append_number(out, value); }
void FormatArg::append(std::string& out, uint64_t value) { append_number(out, value); }
void FormatArg::append(std::string& out, float value) { append_number(out, value); }
void FormatArg::append(std::string& out, double value) { append_number(out, value); }
void FormatArg::append(std::string& out, DType value) {
  out += dtype_name(value);
  if (value != DType::kInvalid && dtype_name(value) == "unknown") {
    out += format(" (dtype {})", static_cast<int>(value));
  }
}
void FormatArg::append(std::string& out, std::span<const int64_t> values) {
  append_list(out, values);
}
void FormatArg::append(std::string& out, std::span<const DType> values) {
  append_list(out, values);
}
void FormatArg::append(std::string& out, std::span<const std::string> values) {
  append_list(out, values);
}

std::string format_list(std::string_view pattern, std::initializer_list<FormatArg> args) {
  return fill_holes(pattern, args, /*escapes_quoted=*/false);
}

Error make_error(StatusCode code, std::string_view pattern, std::initializer_list<FormatArg> args) {
  return {code, fill_holes(pattern, args, /*escapes_quoted=*/true)};
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return resource_exhausted("out of memory");
  } catch (const std::length_error&) {
    return resource_exhausted("out of memory: a list or string would be too long");
  } catch (const std::exception& error) {
    return {StatusCode::kUnknown, error.what()};
  } catch (...) {
    return {StatusCode::kUnknown, "an exception of unknown type was thrown"};
  }
}

}  // namespace brook
