#pragma once

// Turns a Philox stream into samples: the numbers that TensorFlow draws from the same stream, for
// any number of threads. Each function fills all of `out`, and trusts its caller.

#include <cstdint>
#include <vector>

#include "compute/random/philox.h"
#include "core/value.h"

namespace brook::compute {

// How far a stream moves on for each sample: enough for rejection sampling never to overrun.
inline constexpr uint64_t kBlocksPerSample = 256;

// These take the four floating dtypes.
void sample_uniform(const Philox& stream, Value& out);  // In [0, 1).
void sample_normal(const Philox& stream, Value& out);
void sample_truncated_normal(const Philox& stream, Value& out);  // In (-2, 2).

// Integers of 32 or 64 bits in [low, low + range), wrapping around. A `range` of 0 is all of them.
void sample_integers(const Philox& stream, Value& out, uint64_t low = 0, uint64_t range = 0);

// `logits` is float64 [rows, classes] and `out` is int64 [rows, samples]. A class whose logit is
// not finite is never drawn; a row with no other gives `classes`.
void sample_categories(const Philox& stream, const Value& logits, Value& out);

// The numbers below `count` in random order. Uses `count - 1` words of the stream.
std::vector<int64_t> sample_permutation(const Philox& stream, int64_t count);

}  // namespace brook::compute
