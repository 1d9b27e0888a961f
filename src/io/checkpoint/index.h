#pragma once

// The index of a checkpoint. A checkpoint is named by a prefix: PREFIX.index says where each tensor
// lies in the shards, PREFIX.data-00000-of-00002 and so on.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "brook/dtype.h"
#include "io/checkpoint/slice.h"

namespace brook::io {

// A tensor, or a slice of one.
struct CheckpointEntry {
  DType dtype = DType::kInvalid;  // May be one that the library lacks.
  Shape shape = {};
  // If there are any, they hold the elements, each in an entry of its own.
  std::vector<Slice> slices = {};
  int shard = 0;
  int64_t offset = 0;
  int64_t size = 0;
  uint32_t checksum = 0;
};

using CheckpointEntries = std::map<std::string, CheckpointEntry, std::less<>>;

struct CheckpointIndex {
  int num_shards = 0;
  CheckpointEntries entries = {};
};

std::string index_path(const std::string& prefix);
std::string shard_path(const std::string& prefix, int shard, int num_shards);

// Throws kNotFound or kDataLoss.
CheckpointIndex read_index(const std::string& prefix);
std::string encode_index(int num_shards, const CheckpointEntries& entries);

// The prefix of the checkpoint that `path` stands for: a prefix, one of a checkpoint's files, or
// the text file `checkpoint` that names the latest one, or a folder with that file. Empty if it is
// none of these.
std::string find_checkpoint(const std::string& path);

// Names `prefix` as the latest in the file `checkpoint` of its folder. If `keep` is positive,
// removes all but that many of the checkpoints that the file lists, that lie in the folder, and
// whose names differ from this one only in a last "-N".
void record_checkpoint(const std::string& prefix, int keep);

}  // namespace brook::io
