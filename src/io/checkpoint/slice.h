#pragma once

// The parts in which a checkpoint holds a partitioned variable.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "brook/shape.h"

namespace brook::io {

// A box within a tensor.
struct Slice {
  static constexpr int64_t kWholeAxis = -1;
  struct Extent {
    int64_t start = 0;
    int64_t length = kWholeAxis;
  };

  // All of a tensor.
  explicit Slice(const Shape& tensor_shape);
  // Throws kInvalidArgument unless `box` lies within the tensor.
  Slice(const Shape& tensor_shape, std::vector<Extent> box);
  // From the notation of SaveV2 and RestoreV2: "4 6 0,2:-" is the first two rows of a [4,6].
  // Throws kInvalidArgument.
  static Slice parse(std::string_view text);

  Shape shape() const;
  // What this shares with another slice of the same tensor, if anything.
  std::optional<Slice> intersection(const Slice& other) const;
  // Its key in a checkpoint's index, as a part of the tensor `name`.
  std::string key(std::string_view name) const;

  Shape full_shape;
  std::vector<Extent> extents;
};

// Whether a key of the index is that of a slice, rather than a tensor's name.
inline bool is_slice_key(std::string_view key) { return key.starts_with('\0'); }

}  // namespace brook::io
