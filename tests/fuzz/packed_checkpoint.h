#pragma once

// A checkpoint as one message with no checksums or offsets, so that a change to it gets past those.

#include <string>
#include <string_view>

#include "support/testing.h"

namespace brook::testing {

enum PackedCheckpointField {
  kPackedEntry = 1,  // One for each key of the index.
  kPackedBlock = 2,  // If set, the index's one block, and then the byte for its compression.
  kPackedIndex = 3,  // If set, the whole index, checksums and all.
  kPackedState = 4,  // The text file `checkpoint`.
};

// The entries of a checkpoint of one shard.
std::string pack_checkpoint(const std::string& prefix);
// Writes its files, with `name` as their prefix inside `folder`.
void unpack_checkpoint(std::string_view packed, const TempFolder& folder, const std::string& name);

}  // namespace brook::testing
