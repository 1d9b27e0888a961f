#include "io/checkpoint/table.h"

#include <snappy.h>

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/function_ref.h"
#include "io/checkpoint/crc32c.h"
#include "io/raw_elements.h"

// A table is its data blocks, a block of metadata, a block that gives the place of each data block,
// and a footer that gives the places of those two. A block is its entries, the offsets of those
// that share nothing with the key before, and their count. Each is followed by a trailer: one byte
// for its compression, and a checksum.

namespace brook::io {
namespace {

constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kFooterBytes = 48;
constexpr size_t kTrailerBytes = 5;
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;
constexpr size_t kBlockBytes = 256 << 10;
// The keys of a sound block repeat their start at most 16 times. This stops a quadratic blow-up.
constexpr size_t kMaxKeyExpansion = 64;

struct Place {
  uint64_t offset = 0;
  uint64_t size = 0;
};

uint64_t take_number(std::string_view& bytes) {
  uint64_t number = 0;
  if (!take_varint(bytes, number)) throw data_loss("a number in it is cut short");
  return number;
}

std::string_view take_bytes(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) throw data_loss("an entry runs past the end of its block");
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

Place take_place(std::string_view& bytes) { return {take_number(bytes), take_number(bytes)}; }

std::string read_block(std::string_view file, Place place) {
  const size_t room = file.size() - kTrailerBytes;
  if (place.offset > room || place.size > room - place.offset) {
    throw data_loss("a block lies outside its {} bytes", file.size());
  }
  const std::string_view checked = file.substr(place.offset, place.size + 1);
  if (masked_crc(crc32c(checked)) != load_fixed32(checked.data() + checked.size())) {
    throw data_loss("the checksum of the block at byte {} does not match", place.offset);
  }
  if (checked.back() == kUncompressed) return {checked.data(), place.size};
  std::string block;
  // Validated first, since Uncompress allocates whatever size the block claims.
  if (checked.back() != kSnappy || !snappy::IsValidCompressedBuffer(checked.data(), place.size) ||
      !snappy::Uncompress(checked.data(), place.size, &block)) {
    throw data_loss("the block at byte {} cannot be decompressed", place.offset);
  }
  return block;
}

void for_each_entry(std::string_view block,
                    FunctionRef<void(const std::string& key, std::string_view value)> visit) {
  const uint64_t restarts = block.size() < 4 ? 0 : load_fixed32(block.data() + block.size() - 4);
  if (4 * (restarts + 1) > block.size()) throw data_loss("a block is too short");
  std::string_view entries = block.substr(0, block.size() - 4 * (restarts + 1));
  std::string key;
  for (size_t key_bytes = 0; !entries.empty();) {
    const uint64_t shared = take_number(entries);
    const uint64_t unshared = take_number(entries);
    const uint64_t value_size = take_number(entries);
    if (shared > key.size() || key_bytes > kMaxKeyExpansion * block.size()) {
      throw data_loss("a key in it is malformed");
    }
    key.resize(shared);
    key += take_bytes(entries, unshared);
    key_bytes += key.size();
    visit(key, take_bytes(entries, value_size));
  }
}

// Writes every key in full.
class BlockWriter {
 public:
  size_t size() const { return entries_.size(); }

  void add(std::string_view key, std::string_view value) {
    append_fixed32(restarts_, entries_.size());
    for (const size_t number : {size_t{0}, key.size(), value.size()}) {
      append_varint(entries_, number);
    }
    entries_.append(key).append(value);
  }

  // Moves the block to the end of `file`, and returns its place, encoded.
  std::string flush(std::string& file) {
    if (restarts_.empty()) append_fixed32(restarts_, 0);
    append_fixed32(restarts_, restarts_.size() / 4);
    const std::string block = std::exchange(entries_, {}) + std::exchange(restarts_, {});
    std::string place;
    append_varint(place, file.size());
    append_varint(place, block.size());
    file.append(block).push_back(kUncompressed);
    append_fixed32(file, masked_crc(crc32c({&kUncompressed, 1}, crc32c(block))));
    return place;
  }

 private:
  std::string entries_;
  std::string restarts_;
};

}  // namespace

Table decode_table(std::string_view bytes) {
  if (bytes.size() < kFooterBytes || !bytes.ends_with(kMagic)) {
    throw data_loss("its {} bytes are cut short or in another format", bytes.size());
  }
  std::string_view footer = bytes.substr(bytes.size() - kFooterBytes);
  take_place(footer);  // Of the metadata.
  Table table;
  uint64_t end = 0;
  const auto add = [&](const std::string& key, std::string_view value) {
    table.emplace_hint(table.end(), key, value);
  };
  const auto add_block = [&](const std::string& /*last_key*/, std::string_view encoded) {
    const Place place = take_place(encoded);
    if (place.offset < end) throw data_loss("its blocks overlap");
    for_each_entry(read_block(bytes, place), add);
    end = place.offset + place.size + kTrailerBytes;
  };
  for_each_entry(read_block(bytes, take_place(footer)), add_block);
  return table;
}

std::string encode_table(const Table& table) {
  std::string file;
  BlockWriter data;
  BlockWriter places;
  size_t left = table.size();
  for (const auto& [key, value] : table) {
    data.add(key, value);
    if (--left == 0 || data.size() >= kBlockBytes) places.add(key, data.flush(file));
  }
  std::string footer = BlockWriter().flush(file);
  footer += places.flush(file);
  footer.resize(kFooterBytes - kMagic.size());
  return file.append(footer).append(kMagic);
}

}  // namespace brook::io
