#pragma once

// One tensor's bytes in a shard. Numbers stand as they do in memory. Strings are their lengths, a
// checksum of those, and their bytes.

#include "core/value.h"
#include "io/checkpoint/index.h"
#include "io/files.h"

namespace brook::io {

// Throws kDataLoss unless `shard` is long enough for `entry`, whose size suits its dtype and shape.
void check_elements_fit(const InputFile& shard, const CheckpointEntry& entry);

// Checks the sizes before it allocates, and the checksum after reading. Throws kDataLoss.
Value read_elements(const InputFile& shard, const CheckpointEntry& entry);

// Whether the stored bytes are those of `value`, which holds numbers. Throws kDataLoss.
bool has_same_bytes(const InputFile& shard, const CheckpointEntry& entry, const Value& value);

// Appends `value`, which holds no handles, and says where it went.
CheckpointEntry write_elements(OutputFile& shard, const Value& value);

}  // namespace brook::io
