#pragma once

// Writing checkpoints. However a save ends, by a kill or a full disk too, the prefix holds a whole
// checkpoint at every moment: the earlier one, or the new one.

#include <span>
#include <string>

#include "core/value.h"
#include "io/checkpoint/index.h"
#include "io/files.h"

namespace brook::io {

// Writes a checkpoint of one shard. Without `commit`, nothing is left behind.
class CheckpointWriter {
 public:
  explicit CheckpointWriter(std::string prefix);

  // Throws kInvalidArgument for a name that is empty or taken, or a slice that overlaps another.
  void add(const std::string& name, const Value& value);
  // `value` is that slice of the tensor `name`.
  void add(const std::string& name, const Value& value, const Slice& slice);
  void commit();

 private:
  std::string prefix_;
  OutputFile shard_;
  CheckpointEntries entries_;
};

// Makes one checkpoint of several, whose files it takes over. Throws kInvalidArgument if two hold
// the same elements.
void merge_checkpoints(std::span<const std::string> sources, const std::string& prefix);

}  // namespace brook::io
