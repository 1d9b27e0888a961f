#pragma once

// Tensors as JSON: a number, bool or string, or nested arrays of them. As in Python, NaN, Infinity
// and -Infinity count as numbers when read.

#include <string>
#include <string_view>

#include "core/value.h"

namespace brook::cli {

// Decimals round to the nearest float; an integer must fit exactly. For kInvalid, the dtype is
// string, bool, int32 or float32, as the elements suggest. Throws kInvalidArgument.
Value parse_json_tensor(std::string_view text, DType dtype);

// In quotes, and in ASCII. A byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

// Always strict JSON: a complex number is [real, imaginary], NaN and the infinities are strings,
// and a string that is not UTF-8 is {"b64": "..."}.
std::string json_elements(const Value& value);

}  // namespace brook::cli
