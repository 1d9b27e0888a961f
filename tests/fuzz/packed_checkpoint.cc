#include "fuzz/packed_checkpoint.h"

#include "fuzz/wire.h"
#include "io/checkpoint/crc32c.h"
#include "io/checkpoint/elements.h"
#include "io/checkpoint/table.h"
#include "io/raw_elements.h"

namespace brook::testing {
namespace {

enum EntryField { kKey = 1, kDescription = 2, kBytes = 3, kString = 4 };
// Of the description, a BundleEntryProto.
enum PlaceField { kOffset = 4, kSize = 5, kChecksum = 6 };

std::string fixed32(uint32_t number) {
  std::string bytes;
  io::append_fixed32(bytes, number);
  return bytes;
}

// Appends an entry's elements to the shard, and returns the fields that say where they are.
std::string store(const Fields& entry, std::string& shard) {
  const size_t offset = shard.size();
  const std::vector<std::string_view> strings = values_of(entry, kString);
  std::string rest(last_value(entry, kBytes));
  uint32_t crc = 0;
  for (const std::string_view text : strings) {
    io::append_varint(shard, text.size());
    crc = io::crc32c(fixed32(text.size()), crc);
  }
  if (!strings.empty()) rest = fixed32(io::masked_crc(crc));
  for (const std::string_view text : strings) rest += text;
  shard += rest;
  return join_fields(
      {{kOffset, varint(offset), Field::kVarint},
       {kSize, varint(shard.size() - offset), Field::kVarint},
       {kChecksum, fixed32(io::masked_crc(io::crc32c(rest, crc))), Field::kFixed32}});
}

// A table of one block.
std::string table_around(std::string_view block) {
  std::string file;
  const auto append = [&](std::string_view bytes) {
    const std::string place = varint(file.size()) + varint(bytes.size() - 1);
    file.append(bytes).append(fixed32(io::masked_crc(io::crc32c(bytes))));
    return place;
  };
  const std::string place = append(block);
  std::string footer = place + append(varint(0) + varint(0) + varint(place.size()) + place +
                                      fixed32(0) + fixed32(1) + '\0');
  footer.resize(40);
  const std::string empty = io::encode_table({});
  return file + footer + empty.substr(empty.size() - 8);  // Its magic number.
}

}  // namespace

std::string pack_checkpoint(const std::string& prefix) {
  const io::CheckpointIndex index = io::read_index(prefix);
  const io::InputFile shard(io::shard_path(prefix, 0, 1));
  std::string packed;
  for (const auto& [key, value] : io::decode_table(io::read_file(io::index_path(prefix)))) {
    Fields description = split_fields(value);
    std::erase_if(description,
                  [](const Field& f) { return f.number >= kOffset && f.number <= kChecksum; });
    std::string entry = join_fields({{kKey, key}, {kDescription, join_fields(description)}});
    if (!key.empty() && index.entries.at(key).slices.empty()) {
      const Value elements = io::read_elements(shard, index.entries.at(key));
      const bool are_strings = elements.dtype() == DType::kString;
      if (!are_strings) entry += join_fields({{kBytes, io::bytes_of(elements)}});
      for (int64_t i = 0; are_strings && i < elements.size(); ++i) {
        entry += join_fields({{kString, elements.data<std::string>()[i]}});
      }
    }
    packed += join_fields({{kPackedEntry, entry}});
  }
  return packed;
}

void unpack_checkpoint(std::string_view packed, const TempFolder& folder, const std::string& name) {
  const Fields fields = split_fields(packed);
  io::Table table;
  std::string shard;
  for (const std::string_view bytes : values_of(fields, kPackedEntry)) {
    const Fields entry = split_fields(bytes);
    // The description comes last, so a place that it gives counts.
    table[std::string(last_value(entry, kKey))] =
        store(entry, shard).append(last_value(entry, kDescription));
  }
  std::string index(last_value(fields, kPackedIndex));
  const std::string_view block = last_value(fields, kPackedBlock);
  if (index.empty()) index = block.empty() ? io::encode_table(table) : table_around(block);
  folder.write(io::index_path(name), index);
  folder.write(io::shard_path(name, 0, 1), shard);
}

}  // namespace brook::testing
