#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "io/checkpoint/index.h"
#include "io/files.h"

namespace brook::io {

// Reads the tensors of a checkpoint, straight into their memory, and always verifies their
// checksums. Any number of threads may read at once.
class CheckpointReader {
 public:
  // Throws if the file at a path, which is a link and so may lead anywhere, must not be read.
  using LinkCheck = std::function<void(const std::string& path)>;

  // Reads the index. Throws kNotFound or kDataLoss.
  explicit CheckpointReader(std::string prefix, const LinkCheck& check_link = {});

  const std::string& prefix() const { return prefix_; }
  // Opens the shards now, so that reads still work after the files are replaced or removed.
  void open_shards() const;

  // In order.
  std::vector<std::string> names() const;
  bool contains(std::string_view name) const { return index_.entries.contains(name); }
  // Throws kNotFound.
  const CheckpointEntry& entry(std::string_view name) const;

  // All of a tensor, or a slice of it, however it was cut when it was saved. Throws kNotFound,
  // kDataLoss, or kInvalidArgument if `slice` is of another shape or was not saved in full.
  Value read(std::string_view name) const;
  Value read(std::string_view name, const Slice& slice) const;

  // For each of `names`, an earlier one that looks the same in the index, or else itself. Keras 3
  // saves every weight twice.
  std::vector<size_t> find_twins(std::span<const std::string> names) const;
  // All of a tensor. If it equals `twin`, the value of the name that `find_twins` gave, it is that.
  Value read_sharing(std::string_view name, const Value& twin) const;

 private:
  struct Piece;
  std::vector<Piece> find_pieces(std::string_view name, const Slice& wanted) const;
  Value assemble(std::string_view name, const Slice& wanted) const;
  const InputFile& shard_of(const CheckpointEntry& entry) const;

  const std::string prefix_;
  const CheckpointIndex index_;
  mutable std::mutex mutex_;
  mutable std::map<int, InputFile> shards_;  // Each is opened when it is first needed.
};

}  // namespace brook::io
