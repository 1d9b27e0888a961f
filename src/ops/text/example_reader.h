#pragma once

// Reads tf.train.Example from protobuf's wire format, without a copy. Every read is bounds-checked,
// and damage throws kInvalidArgument.

#include <cstdint>
#include <string_view>

#include "core/function_ref.h"
#include "core/value.h"

namespace brook::ops {

// One feature's list of values, still encoded.
struct FeatureList {
  DType dtype = DType::kInvalid;  // kString, kFloat32 or kInt64; kInvalid if there is no list.
  std::string_view bytes;

  int64_t count() const;
  // Writes `count()` elements to `out`, which has this dtype, from `index` on.
  void decode(Value& out, int64_t index) const;
};

// Calls `visit` in the order of the bytes. Of two features with one key, the later is meant to
// count.
void for_each_feature(std::string_view example,
                      FunctionRef<void(std::string_view key, const FeatureList&)> visit);

}  // namespace brook::ops
