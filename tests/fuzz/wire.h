#pragma once

// Protobuf's wire format, without a schema.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace brook::testing {

struct Field {
  enum Type { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

  uint64_t number;
  std::string_view bytes;  // The value as it is encoded, without a length.
  Type type = kDelimited;
};
using Fields = std::vector<Field>;

// None unless all of `message` is well formed.
Fields split_fields(std::string_view message);
std::string join_fields(const Fields& fields);
// The values of the fields that have this number.
std::vector<std::string_view> values_of(const Fields& fields, uint64_t number);
// The last of those, which is the one that counts; empty if there is none.
std::string_view last_value(const Fields& fields, uint64_t number);

std::string varint(uint64_t number);

}  // namespace brook::testing
