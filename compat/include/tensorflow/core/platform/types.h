#pragma once

// TensorFlow's names for standard and Abseil types, and the standard headers that its own bring in.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "tensorflow/core/platform/tstring.h"

#define TF_MUST_USE_RESULT __attribute__((warn_unused_result))

namespace google::protobuf {}

namespace tensorflow {

using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;
using std::string;
using StringPiece = absl::string_view;

namespace protobuf = ::google::protobuf;

namespace gtl {
template <class T>
using ArraySlice = absl::Span<const T>;
template <class T>
using MutableArraySlice = absl::Span<T>;
}  // namespace gtl

namespace strings {

/// What the arguments print as, joined.
template <class... Args>
std::string StrCat(const Args&... args) {
  std::ostringstream out;
  static_cast<void>((out << ... << args));
  return out.str();
}

template <class... Args>
void StrAppend(std::string* text, const Args&... args) {
  *text += StrCat(args...);
}

}  // namespace strings
}  // namespace tensorflow
