#pragma once

// Shorthand for the tests of ops on strings.

#include <string>
#include <vector>

#include "support/testing.h"

namespace brook::testing {

inline Tensor texts(const std::vector<std::string>& items) { return tensor(items); }
inline Tensor int64s(const std::vector<int64_t>& items) { return tensor(items); }

inline void expect_invalid(std::string_view words, std::string_view op, const Operands& inputs,
                           const Attrs& attrs = {},
                           std::source_location where = std::source_location::current()) {
  expect_error(StatusCode::kInvalidArgument, words, [&] { raw_op(op, inputs, attrs); }, where);
}

}  // namespace brook::testing
