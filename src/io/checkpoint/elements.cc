#include "io/checkpoint/elements.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <vector>

#include "core/allocator.h"
#include "core/errors.h"
#include "core/parallel.h"
#include "io/checkpoint/crc32c.h"
#include "io/raw_elements.h"

namespace brook::io {
namespace {

// Each piece is summed while it is still in the cache.
constexpr int64_t kPieceBytes = 240 << 10;

Error damaged_shard(const InputFile& shard, std::string_view cause) {
  return damaged_file(shard.path(), "a checkpoint's data", cause);
}

// A length is summed in its fixed-width form, not as the varint that is stored.
uint32_t add_length(uint64_t length, uint32_t crc) {
  return crc32c({reinterpret_cast<const char*>(&length), length > UINT32_MAX ? 8U : 4U}, crc);
}

// In parallel.
void for_each_piece(const CheckpointEntry& entry,
                    FunctionRef<void(int64_t start, int64_t count)> visit) {
  parallel_tasks(ceil_div(entry.size, kPieceBytes), [&](int64_t piece, int /*thread*/) {
    const int64_t start = piece * kPieceBytes;
    visit(start, std::min(kPieceBytes, entry.size - start));
  });
}

// Each reader returns the CRC of what it read.

uint32_t read_numbers(const InputFile& shard, const CheckpointEntry& entry, Value& value) {
  char* bytes = value.mutable_data<char>();
  std::vector<uint32_t> crcs(ceil_div(entry.size, kPieceBytes));
  for_each_piece(entry, [&](int64_t start, int64_t count) {
    shard.read(entry.offset + start, bytes + start, count);
    crcs[start / kPieceBytes] = crc32c({bytes + start, static_cast<size_t>(count)});
  });
  uint32_t crc = crcs.empty() ? 0 : crcs[0];
  for (int64_t i = 1; i < std::ssize(crcs); ++i) {
    crc = joined_crc32c(crc, crcs[i], std::min(kPieceBytes, entry.size - i * kPieceBytes));
  }
  normalize_bools(value);
  return crc;
}

uint32_t read_strings(const InputFile& shard, const CheckpointEntry& entry, Value& value) {
  std::string stored(entry.size, '\0');
  shard.read(entry.offset, stored.data(), entry.size);
  std::string_view rest = stored;
  std::vector<uint64_t> lengths(value.size());
  uint32_t crc = 0;
  for (uint64_t& length : lengths) {
    if (!take_varint(rest, length)) throw damaged_shard(shard, "a string's length is malformed");
    crc = add_length(length, crc);
  }
  if (rest.size() < 4 || load_fixed32(rest.data()) != masked_crc(crc)) {
    throw damaged_shard(shard, "the checksum of the strings' lengths does not match");
  }
  crc = crc32c(rest, crc);
  rest.remove_prefix(4);
  for (int64_t i = 0; i < value.size(); ++i) {
    if (lengths[i] > rest.size()) throw damaged_shard(shard, "a string is cut short");
    value.mutable_data<std::string>()[i] = rest.substr(0, lengths[i]);
    rest.remove_prefix(lengths[i]);
  }
  return crc;
}

uint32_t write_strings(OutputFile& shard, const Value& value) {
  std::string stored;
  uint32_t crc = 0;
  for (const std::string& text : value.elements<std::string>()) {
    append_varint(stored, text.size());
    crc = add_length(text.size(), crc);
  }
  const size_t lengths_end = stored.size();
  append_fixed32(stored, masked_crc(crc));
  for (const std::string& text : value.elements<std::string>()) stored += text;
  shard.append(stored);
  return crc32c(std::string_view(stored).substr(lengths_end), crc);
}

}  // namespace

void check_elements_fit(const InputFile& shard, const CheckpointEntry& entry) {
  if (entry.offset < 0 || entry.size < 0 || entry.size > shard.size() - entry.offset) {
    throw damaged_shard(shard, format("it is cut short: it has {} bytes, and {} are needed at {}",
                                      shard.size(), entry.size, entry.offset));
  }
  const int64_t count = entry.shape.num_elements();
  const int width = dtype_size(entry.dtype);
  const bool fits = entry.dtype == DType::kString
                        ? count <= entry.size
                        : entry.size % width == 0 && entry.size / width == count;
  if (!fits)
    throw data_loss("the index gives {} bytes to {}{}", entry.size, entry.dtype, entry.shape);
}

Value read_elements(const InputFile& shard, const CheckpointEntry& entry) {
  check_elements_fit(shard, entry);
  Value value(entry.dtype, entry.shape);
  const auto read = entry.dtype == DType::kString ? read_strings : read_numbers;
  if (masked_crc(read(shard, entry, value)) != entry.checksum) {
    throw damaged_shard(shard, "a checksum does not match; it is damaged, or from another save");
  }
  return value;
}

bool has_same_bytes(const InputFile& shard, const CheckpointEntry& entry, const Value& value) {
  check_elements_fit(shard, entry);
  if (entry.size != value.byte_size()) return false;
  std::atomic<bool> is_same = true;
  for_each_piece(entry, [&](int64_t start, int64_t count) {
    if (!is_same) return;
    const Scratch piece(count);
    shard.read(entry.offset + start, piece.data(), count);
    if (std::memcmp(piece.data(), value.data() + start, count) != 0) is_same = false;
  });
  return is_same;
}

CheckpointEntry write_elements(OutputFile& shard, const Value& value) {
  CheckpointEntry entry{.dtype = value.dtype(), .shape = value.shape(), .offset = shard.size()};
  if (value.dtype() == DType::kString) {
    entry.checksum = masked_crc(write_strings(shard, value));
  } else {
    shard.append(bytes_of(value));
    entry.checksum = masked_crc(crc32c(bytes_of(value)));
  }
  entry.size = shard.size() - entry.offset;
  return entry;
}

}  // namespace brook::io
