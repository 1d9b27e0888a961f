#include "fuzz/wire.h"

#include "io/raw_elements.h"

namespace brook::testing {

Fields split_fields(std::string_view message) {
  Fields fields;
  while (!message.empty()) {
    uint64_t tag = 0;
    uint64_t size = 0;
    if (!io::take_varint(message, tag) || tag < 8) return {};
    const uint64_t type = tag & 7;
    if (type == Field::kVarint) {
      std::string_view rest = message;
      if (!io::take_varint(rest, size)) return {};
      size = message.size() - rest.size();
    } else if (type == Field::kFixed32 || type == Field::kFixed64) {
      size = type == Field::kFixed32 ? 4 : 8;
    } else if (type != Field::kDelimited || !io::take_varint(message, size)) {
      return {};
    }
    if (size > message.size()) return {};
    fields.push_back({tag >> 3, message.substr(0, size), static_cast<Field::Type>(type)});
    message.remove_prefix(size);
  }
  return fields;
}

std::string join_fields(const Fields& fields) {
  std::string message;
  for (const Field& field : fields) {
    io::append_varint(message, field.number << 3 | field.type);
    if (field.type == Field::kDelimited) io::append_varint(message, field.bytes.size());
    message += field.bytes;
  }
  return message;
}

std::vector<std::string_view> values_of(const Fields& fields, uint64_t number) {
  std::vector<std::string_view> values;
  for (const Field& field : fields) {
    if (field.number == number) values.push_back(field.bytes);
  }
  return values;
}

std::string_view last_value(const Fields& fields, uint64_t number) {
  std::string_view value = "";
  for (const Field& field : fields) {
    if (field.number == number) value = field.bytes;
  }
  return value;
}

std::string varint(uint64_t number) {
  std::string bytes;
  io::append_varint(bytes, number);
  return bytes;
}

}  // namespace brook::testing
