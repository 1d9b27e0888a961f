#include "io/checkpoint/index.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "core/errors.h"
#include "io/checkpoint/table.h"
#include "io/files.h"
#include "io/messages.h"
#include "io/proto/brook_checkpoint.pb.h"
#include "io/tensor_proto.h"

namespace brook::io {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kMaxShards = 99'999;  // Their names have five digits.
constexpr int kMaxSlices = 10'000;

int decode_header(const Table& table) {
  proto::BundleHeaderProto header;
  const auto found = table.find("");
  if (found == table.end() || !header.ParseFromString(found->second)) {
    throw data_loss("it has no header");
  }
  if (header.endianness() != 0) throw unimplemented("it was written on a big-endian machine");
  if (header.version().min_consumer() > kFormatVersion) {
    throw unimplemented("it needs version {} of the format", header.version().min_consumer());
  }
  if (header.num_shards() < 0 || header.num_shards() > kMaxShards) {
    throw data_loss("it claims {} shards", header.num_shards());
  }
  return header.num_shards();
}

// Slices are checked against each other in pairs, which must not take long.
void check_slice_count(int64_t count) {
  if (count <= kMaxSlices) return;
  throw unimplemented("a tensor is cut into {} slices; the limit is {}", count, kMaxSlices);
}

CheckpointEntry decode_entry(const std::string& bytes) {
  proto::BundleEntryProto message;
  if (!message.ParseFromString(bytes)) throw data_loss("one of its entries is malformed");
  check_slice_count(message.slices_size());
  CheckpointEntry entry{.dtype = decode_dtype(message.dtype()),
                        .shape = decode_shape(message.shape()),
                        .shard = message.shard_id(),
                        .offset = message.offset(),
                        .size = message.size(),
                        .checksum = message.crc32c()};
  for (const proto::TensorSliceProto& slice : message.slices()) {
    std::vector<Slice::Extent> box;
    for (const auto& extent : slice.extent()) {
      box.push_back({extent.start(), extent.has_length() ? extent.length() : Slice::kWholeAxis});
    }
    entry.slices.emplace_back(entry.shape, std::move(box));
  }
  return entry;
}

std::string encode_entry(const CheckpointEntry& entry) {
  check_slice_count(std::ssize(entry.slices));
  proto::BundleEntryProto message;
  message.set_dtype(encode_dtype(entry.dtype));
  encode_shape(entry.shape, *message.mutable_shape());
  message.set_shard_id(entry.shard);
  message.set_offset(entry.offset);
  message.set_size(entry.size);
  message.set_crc32c(entry.checksum);
  for (const Slice& slice : entry.slices) {
    proto::TensorSliceProto& out = *message.add_slices();
    for (const auto [start, length] : slice.extents) {
      auto& extent = *out.add_extent();
      extent.set_start(start);
      if (length != Slice::kWholeAxis) extent.set_length(length);
    }
  }
  return message.SerializeAsString();
}

// The file often holds a path from the machine that trained, so the folder itself comes first.
std::string latest_checkpoint(const std::string& state_path) {
  proto::CheckpointState state;
  read_message(state_path, "a list of checkpoints", state);
  const std::string& named = state.model_checkpoint_path();
  if (named.empty()) {
    throw damaged_file(state_path, "a list of checkpoints", "it has no model_checkpoint_path");
  }
  const std::string folder = parent_folder(state_path);
  std::string literal = named.starts_with('/') ? named : join_path(folder, named);
  if (!named.starts_with('/') && is_file(index_path(literal))) return literal;
  const std::string beside = join_path(folder, named.substr(named.find_last_of("/\\") + 1));
  return is_file(index_path(beside)) ? beside : literal;
}

std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// The names of the checkpoints that a state file lists, and that lie beside it.
std::vector<std::string> listed_checkpoints(const std::string& state_path) {
  proto::CheckpointState state;
  try {
    read_message(state_path, "a list of checkpoints", state);
  } catch (const Error&) {
    return {};  // A missing or damaged list must not stop a save.
  }
  const std::string folder = parent_folder(state_path);
  std::vector<std::string> names;
  for (const std::string& path : state.all_model_checkpoint_paths()) {
    const std::string name = base_name(path);
    if (!is_file(index_path(join_path(folder, name)))) continue;
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

// "ckpt-" for "ckpt-7"; empty for a name that does not end so.
std::string series_of(const std::string& name) {
  const size_t length = name.find_last_not_of("0123456789") + 1;
  const bool is_numbered = length > 0 && length < name.size() && name[length - 1] == '-';
  return is_numbered ? name.substr(0, length) : "";
}

// The index goes first: without it, no reader looks for the shards.
void remove_checkpoint(const std::string& prefix) {
  int num_shards = 0;
  try {
    num_shards = read_index(prefix).num_shards;
  } catch (const Error&) {
    return;  // It is not known to be a checkpoint.
  }
  try_remove(index_path(prefix));
  for (int i = 0; i < num_shards; ++i) try_remove(shard_path(prefix, i, num_shards));
}

}  // namespace

std::string index_path(const std::string& prefix) { return prefix + ".index"; }

std::string shard_path(const std::string& prefix, int shard, int num_shards) {
  std::array<char, 40> suffix{};
  std::snprintf(suffix.data(), suffix.size(), ".data-%05d-of-%05d", shard, num_shards);
  return prefix + suffix.data();
}

CheckpointIndex read_index(const std::string& prefix) {
  const std::string path = index_path(prefix);
  if (!is_file(path)) {
    if (!is_file(prefix)) throw not_found("there is no checkpoint: '{}' is missing", path);
    throw not_found(
        "'{}' is a file, but a checkpoint is named by the prefix of its .index file; the "
        "single-file format from before TensorFlow 1.0 is not supported",
        prefix);
  }
  const std::string bytes = read_file(path);
  try {
    Table table = decode_table(bytes);
    CheckpointIndex index{.num_shards = decode_header(table)};
    table.erase("");
    for (const auto& [key, value] : table) {
      index.entries.emplace_hint(index.entries.end(), key, decode_entry(value));
    }
    return index;
  } catch (const Error& error) {
    if (error.code() == StatusCode::kUnimplemented) {
      throw unimplemented("cannot read '{}': {}", path, error.message());
    }
    throw damaged_file(path, "a checkpoint's index", error.message());
  }
}

std::string encode_index(int num_shards, const CheckpointEntries& entries) {
  proto::BundleHeaderProto header;
  header.set_num_shards(num_shards);
  header.mutable_version()->set_producer(kFormatVersion);
  Table table = {{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries)
    table.emplace_hint(table.end(), key, encode_entry(entry));
  return encode_table(table);
}

std::string find_checkpoint(const std::string& path) {
  if (is_file(index_path(path))) return path;
  const std::string state = is_folder(path) ? join_path(path, "checkpoint") : path;
  if (!is_file(state)) return "";
  if (state == "checkpoint" || state.ends_with("/checkpoint")) return latest_checkpoint(state);
  const size_t dot = std::min(path.rfind('.'), path.size());
  const std::string suffix = path.substr(dot);
  const bool is_part = suffix == ".index" || suffix == ".meta" ||
                       (suffix.starts_with(".data-") && suffix.find('/') == std::string::npos);
  return is_part ? path.substr(0, dot) : "";
}

void record_checkpoint(const std::string& prefix, int keep) {
  const std::string folder = parent_folder(prefix);
  const std::string state_path = join_path(folder, "checkpoint");
  std::vector<std::string> names = listed_checkpoints(state_path);
  std::erase(names, base_name(prefix));
  names.push_back(base_name(prefix));
  const std::string series = series_of(names.back());
  std::vector<std::string> expired;
  for (const std::string& name : names) {
    if (keep > 0 && !series.empty() && series_of(name) == series) expired.push_back(name);
  }
  expired.resize(std::max<int64_t>(0, std::ssize(expired) - std::max(keep, 0)));
  for (const std::string& name : expired) std::erase(names, name);

  proto::CheckpointState state;
  state.set_model_checkpoint_path(names.back());
  state.mutable_all_model_checkpoint_paths()->Add(names.begin(), names.end());
  write_file(state_path, serialize_message(state, Encoding::kText));
  for (const std::string& name : expired) remove_checkpoint(join_path(folder, name));
}

}  // namespace brook::io
