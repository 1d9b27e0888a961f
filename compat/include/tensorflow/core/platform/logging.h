#pragma once

// LOG and CHECK, for the program's own use. A failed CHECK aborts.

#include <cstdlib>
#include <iostream>
#include <sstream>

namespace tensorflow::compat_detail {

/// Writes one line to the standard error when it ends.
class LogLine {
 public:
  LogLine(char severity, const char* file, int line) {
    text_ << severity << ' ' << file << ':' << line << "] ";
  }
  ~LogLine() { flush(); }
  std::ostream& stream() { return text_; }

 protected:
  void flush() { std::cerr << text_.str() + '\n'; }

 private:
  std::ostringstream text_;
};

struct FatalLogLine : LogLine {
  using LogLine::LogLine;
  [[noreturn]] ~FatalLogLine() {
    flush();
    std::abort();
  }
};

}  // namespace tensorflow::compat_detail

#ifndef LOG
#define BROOK_LOG_INFO ::tensorflow::compat_detail::LogLine('I', __FILE__, __LINE__)
#define BROOK_LOG_WARNING ::tensorflow::compat_detail::LogLine('W', __FILE__, __LINE__)
#define BROOK_LOG_ERROR ::tensorflow::compat_detail::LogLine('E', __FILE__, __LINE__)
#define BROOK_LOG_FATAL ::tensorflow::compat_detail::FatalLogLine('F', __FILE__, __LINE__)
#define BROOK_LOG_QFATAL BROOK_LOG_FATAL
#define LOG(severity) BROOK_LOG_##severity.stream()
#define LOG_IF(severity, condition) \
  for (bool brook_on = (condition); brook_on; brook_on = false) BROOK_LOG_##severity.stream()
#define VLOG_IS_ON(level) ((level) <= 0)
#define VLOG(level) LOG_IF(INFO, VLOG_IS_ON(level))
#endif

#ifndef CHECK
#define CHECK(condition) \
  while (!(condition)) LOG(FATAL) << "Check failed: " #condition " "
#define CHECK_EQ(a, b) CHECK((a) == (b))
#define CHECK_NE(a, b) CHECK((a) != (b))
#define CHECK_LT(a, b) CHECK((a) < (b))
#define CHECK_LE(a, b) CHECK((a) <= (b))
#define CHECK_GT(a, b) CHECK((a) > (b))
#define CHECK_GE(a, b) CHECK((a) >= (b))
#define QCHECK CHECK
#ifdef NDEBUG
#define DCHECK(condition) CHECK(true || (condition))
#else
#define DCHECK CHECK
#endif
#define DCHECK_EQ(a, b) DCHECK((a) == (b))
#define DCHECK_NE(a, b) DCHECK((a) != (b))
#define DCHECK_LT(a, b) DCHECK((a) < (b))
#define DCHECK_LE(a, b) DCHECK((a) <= (b))
#define DCHECK_GT(a, b) DCHECK((a) > (b))
#define DCHECK_GE(a, b) DCHECK((a) >= (b))
#endif
