#include "ops/text/example_reader.h"

#include <array>
#include <cstring>

#include "core/errors.h"

namespace brook::ops {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

[[noreturn]] void throw_damaged() {
  throw invalid_argument("the bytes are not a serialized tf.train.Example");
}

std::string_view take_bytes(std::string_view& input, uint64_t count) {
  if (count > input.size()) throw_damaged();
  const std::string_view taken = input.substr(0, count);
  input.remove_prefix(count);
  return taken;
}

uint64_t take_varint(std::string_view& input) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take_bytes(input, 1)[0]);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw_damaged();
}

struct Field {
  uint64_t number;
  uint64_t type;
  std::string_view bytes;  // The value as it is encoded, without its length.
};

Field take_field(std::string_view& input) {
  const uint64_t tag = take_varint(input);
  Field field = {tag >> 3, tag & 7, input};
  if (field.type == kVarint) {
    take_varint(input);
    field.bytes.remove_suffix(input.size());
  } else if (field.type == kDelimited) {
    const uint64_t size = take_varint(input);
    field.bytes = take_bytes(input, size);
  } else if (field.type == kFixed32 || field.type == kFixed64) {
    field.bytes = take_bytes(input, field.type == kFixed32 ? 4 : 8);
  } else {
    throw_damaged();
  }
  return field;
}

// Visits each field `number` of `message`. A number on its own reads as a packed run of one.
template <class Visit>
void for_each_field(std::string_view message, uint64_t number, WireType unpacked,
                    const Visit& visit) {
  while (!message.empty()) {
    const Field field = take_field(message);
    if (field.number != number) continue;
    if (field.type != kDelimited && field.type != unpacked) throw_damaged();
    visit(field.bytes);
  }
}

// Counts the values of `list`, and writes them to `out` unless that is null.
int64_t read_values(const FeatureList& list, void* out) {
  int64_t count = 0;
  if (list.dtype == DType::kString) {
    for_each_field(list.bytes, 1, kDelimited, [&](std::string_view text) {
      if (out != nullptr) static_cast<std::string*>(out)[count] = text;
      ++count;
    });
  } else if (list.dtype == DType::kFloat32) {
    for_each_field(list.bytes, 1, kFixed32, [&](std::string_view run) {
      if (run.size() % sizeof(float) != 0) throw_damaged();
      if (out != nullptr) std::memcpy(static_cast<float*>(out) + count, run.data(), run.size());
      count += static_cast<int64_t>(run.size() / sizeof(float));
    });
  } else {
    for_each_field(list.bytes, 1, kVarint, [&](std::string_view run) {
      for (; !run.empty(); ++count) {
        const uint64_t value = take_varint(run);
        if (out != nullptr) static_cast<uint64_t*>(out)[count] = value;
      }
    });
  }
  return count;
}

FeatureList list_of(std::string_view feature) {
  constexpr std::array kDTypes = {DType::kString, DType::kFloat32, DType::kInt64};
  FeatureList list;
  while (!feature.empty()) {
    const Field field = take_field(feature);
    if (field.number < 1 || field.number > kDTypes.size() || field.type != kDelimited)
      throw_damaged();
    list = {kDTypes[field.number - 1], field.bytes};
  }
  return list;
}

}  // namespace

int64_t FeatureList::count() const { return read_values(*this, nullptr); }

void FeatureList::decode(Value& out, int64_t index) const {
  read_values(*this, out.mutable_at(index));
}

void for_each_feature(std::string_view example,
                      FunctionRef<void(std::string_view key, const FeatureList&)> visit) {
  for_each_field(example, 1, kDelimited, [&](std::string_view features) {
    for_each_field(features, 1, kDelimited, [&](std::string_view entry) {
      std::string_view key;
      std::string_view feature;
      for_each_field(entry, 1, kDelimited, [&](std::string_view bytes) { key = bytes; });
      for_each_field(entry, 2, kDelimited, [&](std::string_view bytes) { feature = bytes; });
      visit(key, list_of(feature));
    });
  });
}

}  // namespace brook::ops
