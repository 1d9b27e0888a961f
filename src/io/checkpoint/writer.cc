#include "io/checkpoint/writer.h"

#include <utility>
#include <vector>

#include "core/errors.h"
#include "io/checkpoint/elements.h"

namespace brook::io {
namespace {

// Only a tensor that is saved in slices may come twice.
void add_entry(CheckpointEntries& entries, const std::string& key, const CheckpointEntry& entry) {
  const auto [place, is_new] = entries.try_emplace(key, entry);
  if (is_new) return;
  CheckpointEntry& known = place->second;
  if (is_slice_key(key)) throw invalid_argument("one slice of a tensor is saved twice");
  if (known.slices.empty() || entry.slices.empty()) {
    throw invalid_argument("the tensor '{}' is saved twice", key);
  }
  if (known.dtype != entry.dtype || known.shape != entry.shape) {
    throw invalid_argument("the slices of '{}' belong to both {}{} and {}{}", key, known.dtype,
                           known.shape, entry.dtype, entry.shape);
  }
  for (const Slice& slice : entry.slices) {
    for (const Slice& earlier : known.slices) {
      if (earlier.intersection(slice)) throw invalid_argument("two slices of '{}' overlap", key);
    }
    known.slices.push_back(slice);
  }
}

// 0 if there is no sound checkpoint to keep.
int count_shards(const std::string& prefix) {
  try {
    return read_index(prefix).num_shards;
  } catch (const Error&) {
    return 0;
  }
}

void remove_shards(const std::string& prefix, int num_shards) {
  for (int i = 0; i < num_shards; ++i) try_remove(shard_path(prefix, i, num_shards));
}

// Switches from a checkpoint of `old_count` shards to one of `count`, which differs. Their files
// have different names, so replacing the index is the one step that switches.
void switch_to(const std::string& prefix, const CheckpointEntries& entries,
               std::span<const std::string> shards, int count, int old_count) {
  OutputFile index(index_path(prefix));
  index.append(encode_index(count, entries));
  try {
    for (int i = 0; i < std::ssize(shards); ++i) link_file(shards[i], shard_path(prefix, i, count));
    index.commit();
  } catch (const Error&) {
    remove_shards(prefix, count);
    throw;
  }
  remove_shards(prefix, old_count);
}

// Makes the files `shards` the checkpoint at `prefix`. If the old shards have the names that the
// new ones need, this goes by way of a checkpoint that claims one shard more than it uses.
void publish(const std::string& prefix, const CheckpointEntries& entries,
             std::span<const std::string> shards) {
  const int count = static_cast<int>(shards.size());
  int old_count = count_shards(prefix);
  if (old_count == count) {
    switch_to(prefix, entries, shards, count + 1, old_count);
    ++old_count;
  }
  switch_to(prefix, entries, shards, count, old_count);
}

}  // namespace

CheckpointWriter::CheckpointWriter(std::string prefix)
    : prefix_(std::move(prefix)), shard_(shard_path(prefix_, 0, 1)) {}

void CheckpointWriter::add(const std::string& name, const Value& value) {
  add(name, value, Slice(value.shape()));
}

void CheckpointWriter::add(const std::string& name, const Value& value, const Slice& slice) {
  if (name.empty() || is_slice_key(name)) {
    throw invalid_argument("a saved tensor's name cannot be empty or start with a zero byte");
  }
  if (is_handle(value.dtype())) {
    throw unimplemented("cannot save '{}': it is a tensor of {}", name, value.dtype());
  }
  if (slice.shape() != value.shape()) {
    throw invalid_argument("the slice of '{}' has shape {}, but its value has shape {}", name,
                           slice.shape(), value.shape());
  }
  const bool is_part = value.shape() != slice.full_shape;
  if (is_part) add_entry(entries_, name, {value.dtype(), slice.full_shape, {slice}});
  add_entry(entries_, is_part ? slice.key(name) : name, write_elements(shard_, value));
}

void CheckpointWriter::commit() { publish(prefix_, entries_, {&shard_.finish(), 1}); }

void merge_checkpoints(std::span<const std::string> sources, const std::string& prefix) {
  CheckpointEntries entries;
  std::vector<std::string> shards;
  for (const std::string& source : sources) {
    if (resolve_path(index_path(source)) == resolve_path(index_path(prefix))) {
      throw invalid_argument("cannot merge the checkpoint '{}' into itself", source);
    }
    CheckpointIndex index = read_index(source);
    for (auto& [key, entry] : index.entries) {
      if (entry.shard < 0 || entry.shard >= std::max(index.num_shards, 1)) {
        throw data_loss("'{}' names shard {} of {}", index_path(source), entry.shard,
                        index.num_shards);
      }
      if (entry.slices.empty()) entry.shard += static_cast<int>(shards.size());
      add_entry(entries, key, entry);
    }
    for (int i = 0; i < index.num_shards; ++i) {
      shards.push_back(shard_path(source, i, index.num_shards));
    }
  }
  publish(prefix, entries, shards);
  for (const std::string& source : sources) try_remove(index_path(source));
  for (const std::string& shard : shards) try_remove(shard);
}

}  // namespace brook::io
