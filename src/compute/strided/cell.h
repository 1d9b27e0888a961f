#pragma once

// A copy moves cells: runs of bytes that are adjacent in both the source and the target.

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace brook::compute {

// Moves a cell of `kWidth` bytes. Zero stands for any other width.
template <int kWidth>
[[gnu::always_inline]] inline void move_cell(std::byte* to, const std::byte* from, int64_t width) {
  if constexpr (kWidth > 0) {
    std::memcpy(to, from, kWidth);
  } else if (width > 32) {
    std::memcpy(to, from, width);
  } else {
    // Two overlapping moves cost less than a call.
    const auto move_ends = [&]<int kPart>() {
      std::memcpy(to, from, kPart);
      std::memcpy(to + width - kPart, from + width - kPart, kPart);
    };
    if (width >= 16) return move_ends.template operator()<16>();
    if (width >= 8) return move_ends.template operator()<8>();
    if (width >= 4) return move_ends.template operator()<4>();
    move_ends.template operator()<2>();
  }
}

// Calls `body<kWidth>()` with the `kWidth` for move_cell.
template <class Body>
auto with_cell_width(int64_t width, const Body& body) {
  switch (width) {
    case 1:
      return body.template operator()<1>();
    case 2:
      return body.template operator()<2>();
    case 4:
      return body.template operator()<4>();
    case 8:
      return body.template operator()<8>();
    case 16:
      return body.template operator()<16>();
    default:
      return body.template operator()<0>();
  }
}

}  // namespace brook::compute
